const { EventEmitter } = require("node:events");
const native = require("./internal/native");
const { present } = require("./internal/bytes");
const { abortError, codedError } = require("./internal/errors");
const { listen, pipe, signalName, signalNumber, signals } = require("./internal/signals");
const { start, toCommand } = require("./internal/spawn");

/** @typedef {import("./internal/spawn").Command} Command */

/** The children that keep this process running. @type {Set<ChildProcess>} */
const held = new Set();

class ChildProcess extends EventEmitter {
  /** @type {number | null} */
  exitCode = null;
  /** @type {string | null} */
  signalCode = null;
  killed = false;
  #running = false;
  /** Its exit and the end of each output must all come before "close". */
  #awaited = 1;

  /** @param {Command} command */
  constructor(command) {
    super();
    const { PipeWriter, Reader } = require("./internal/descriptor-streams");
    const { pid, pipes, error } = start(command, "spawn");
    this.pid = pid;
    this.spawnfile = command.file;
    this.spawnargs = command.argv;
    const outputs = pipes.slice(1).map((fd) => (fd === undefined ? null : new Reader(fd)));
    this.stdin = pipes[0] === undefined ? null : new PipeWriter(pipes[0]);
    this.stdout = outputs[0];
    this.stderr = outputs[1];
    this.stdio = [this.stdin, ...outputs];
    for (const output of outputs) {
      if (output) this.#awaited++;
      output?.on("close", () => this.#settle());
    }
    if (pid) this.#watch(pid, command.options);
    else process.nextTick(() => this.#end(error?.errno ?? null, null, error));
  }

  /**
   * @param {number} pid
   * @param {Command["options"]} options
   */
  #watch(pid, { timeout, killSignal, signal }) {
    const timer = timeout ? setTimeout(() => this.kill(killSignal), timeout) : undefined;
    const abort = () => this.kill(killSignal) && this.emit("error", abortError(/** @type {AbortSignal} */ (signal)));
    const reap = () => {
      const ended = this.#running && native.reap(pid);
      if (!ended) return;
      stopListening();
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      this.#end(ended[1] ? null : ended[0], signalName(ended[1]));
    };
    const stopListening = listen(signals.SIGCHLD, reap);
    this.#running = true;
    this.ref();
    process.nextTick(() => this.emit("spawn"));
    // It may have ended before its signal was being caught.
    setImmediate(reap);
    if (signal?.aborted) process.nextTick(abort);
    signal?.addEventListener("abort", abort);
  }

  /**
   * @param {number | null} code
   * @param {string | null} signal
   * @param {Error} [error] why it never started
   */
  #end(code, signal, error) {
    [this.exitCode, this.signalCode, this.#running] = [code, signal, false];
    this.unref();
    this.stdin?.destroy();
    if (error) this.emit("error", error);
    else this.emit("exit", code, signal);
    // Output that nobody reads must still reach its end.
    process.nextTick(() =>
      [this.stdout, this.stderr].forEach((output) => output?.readableFlowing === null && output.resume()),
    );
    this.#settle();
  }

  #settle() {
    if (--this.#awaited === 0) this.emit("close", this.exitCode, this.signalCode);
  }

  /** @param {string | number} [signal] */
  kill(signal = "SIGTERM") {
    const sent = this.#running && native.kill(Number(this.pid), signalNumber(signal)) === 0;
    this.killed ||= sent;
    return sent;
  }

  ref() {
    if (this.#running) pipe().held = held.add(this).size > 0;
  }

  unref() {
    if (held.delete(this)) pipe().held = held.size > 0;
  }
}

/**
 * @param {Command} command
 * @param {unknown} stderr
 */
function commandFailed({ argv, options }, stderr) {
  const cmd = options.shell ? argv[2] : argv.join(" ");
  return Object.assign(new Error(`Command failed: ${cmd}${stderr === undefined ? "" : `\n${stderr}`}`), { cmd });
}

/** @type {(file: string, ...rest: any[]) => ChildProcess} */
function execFile(file, ...rest) {
  const callback = typeof rest.at(-1) === "function" ? rest.pop() : () => {};
  const command = toCommand(file, ...rest);
  const { encoding = "utf8", maxBuffer = 1 << 20, killSignal } = command.options;
  const child = new ChildProcess({ ...command, options: { ...command.options, stdio: "pipe" } });
  /** @type {Error | undefined} */
  let failure;
  const outputs = /** @type {const} */ (["stdout", "stderr"]).map((name) => {
    /** @type {Buffer[]} */
    const chunks = [];
    let size = 0;
    if (encoding && encoding !== "buffer") child[name]?.setEncoding(encoding);
    child[name]?.on("data", (chunk) => {
      const bytes = Buffer.from(chunk, /** @type {BufferEncoding} */ (encoding));
      chunks.push(bytes.subarray(0, Math.max(0, maxBuffer - size)));
      if ((size += bytes.length) <= maxBuffer) return;
      failure ??= codedError("ERR_CHILD_PROCESS_STDIO_MAXBUFFER", `${name} maxBuffer length exceeded`, RangeError);
      child.kill(killSignal);
    });
    return chunks;
  });
  child.on("error", (error) => (failure ??= error));
  // A killed shell's own children may hold its pipes for much longer.
  child.on("exit", () => child.killed && child.stdio.forEach((stream) => stream?.destroy()));
  child.on("close", (code, signal) => {
    const [stdout, stderr] = outputs.map((chunks) => present(Buffer.concat(chunks), encoding));
    if (code !== 0) failure ??= Object.assign(commandFailed(command, stderr), { code, killed: child.killed, signal });
    callback(failure ?? null, stdout, stderr);
  });
  return child;
}

/** @type {(options?: any) => object} */
const inShell = (options) => ({ ...options, shell: options?.shell || true });

/** @type {(line: string, ...rest: any[]) => ChildProcess} */
function exec(line, ...rest) {
  return typeof rest[0] === "function"
    ? execFile(line, inShell(), rest[0])
    : execFile(line, inShell(rest[0]), ...rest.slice(1));
}

for (const run of [exec, execFile]) {
  /** @type {(first: string, ...rest: unknown[]) => Promise<object>} */
  const value = (first, ...rest) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    /** @type {(error: Error | null, stdout: unknown, stderr: unknown) => void} */
    const done = (error, stdout, stderr) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    return Object.assign(promise, { child: run(first, ...rest, done) });
  };
  Object.defineProperty(run, Symbol.for("nodejs.util.promisify.custom"), { value });
}

/** @param {Command} command */
const runSync = (command) => require("./internal/spawn-sync").run(command);

/** @type {(file: string, ...rest: any[]) => unknown} */
function execFileSync(file, ...rest) {
  const command = toCommand(file, ...rest);
  const result = runSync(command);
  if (!command.options.stdio && result.stderr?.length) process.stderr.write(result.stderr);
  if (result.status === 0 && !result.error) return result.stdout;
  throw Object.assign(
    result.error ?? commandFailed(command, result.stderr?.length ? result.stderr : undefined),
    result,
  );
}

module.exports = {
  ChildProcess,
  exec,
  execFile,
  execFileSync,
  /** @type {(line: string, options?: object) => unknown} */
  execSync: (line, options) => execFileSync(line, inShell(options)),
  /** @type {(file: string, ...rest: unknown[]) => ChildProcess} */
  spawn: (file, ...rest) => new ChildProcess(toCommand(file, ...rest)),
  /** @type {(file: string, ...rest: unknown[]) => object} */
  spawnSync: (file, ...rest) => runSync(toCommand(file, ...rest)),
};
