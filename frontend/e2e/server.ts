import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

const binary = process.env.DORMOUSE_BIN ?? join(import.meta.dirname, "../../bin/dormouse");

/** A real `dormouse serve` on a free port, which it keeps across restarts. */
export class Server {
  address = "127.0.0.1:0";
  log = "";
  private process?: ChildProcess;

  constructor(
    private readonly flags: string[],
    readonly token: string = randomUUID(),
  ) {}

  get url() {
    return `http://${this.address}`;
  }

  /** Starts it, unless it is running. */
  async start() {
    if (this.process) return this;
    const child = (this.process = spawn(binary, ["serve", "--listen", this.address, ...this.flags], {
      env: { ...process.env, DORMOUSE_TOKEN: this.token },
    }));
    child.stderr.on("data", (text) => (this.log += text));
    for await (const line of createInterface(child.stdout)) {
      const link = /http:\/\/([^/\s]+)/.exec(line);
      if (!link) continue;
      this.address = link[1];
      child.stdout.resume();
      return this;
    }
    throw new Error(`The server printed no link:\n${this.log}`);
  }

  async stop(signal: NodeJS.Signals = "SIGTERM") {
    if (this.process?.kill(signal)) await once(this.process, "exit");
    this.process = undefined;
  }

  async restart(signal?: NodeJS.Signals) {
    await this.stop(signal);
    await this.start();
  }

  /** Runs the CLI against this server, and returns what it printed. */
  async cli(...args: string[]) {
    const env = { ...process.env, DORMOUSE_ADDR: this.address, DORMOUSE_TOKEN: this.token };
    const run = promisify(execFile)(binary, args, { env, maxBuffer: 64 << 20 });
    run.child.stdin.end();
    return (await run).stdout;
  }
}
