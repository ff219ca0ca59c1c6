import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** A TCP proxy on loopback whose connections can be cut or silenced. It takes its servers in turn. */
export class Relay {
  url = "";
  /** How many connections it has carried, and how many bytes to the browser. */
  connections = 0;
  delivered = 0;
  private down = false;
  private cutAt = Infinity;
  private readonly sockets = new Set<Socket>();
  private readonly listener = createServer((browser) => this.carry(browser));

  constructor(private readonly addresses: string[]) {}

  async start() {
    await once(this.listener.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.listener.address() as AddressInfo).port}`;
    return this;
  }

  /** Resets every connection, and refuses new ones until `restore`. */
  cut() {
    this.down = true;
    this.cutAt = Infinity;
    for (const socket of this.sockets) socket.destroy();
  }

  /** Cuts once this many more bytes have gone to the browser, which will be in the middle of a frame. */
  cutAfter(bytes: number) {
    this.cutAt = this.delivered + bytes;
  }

  restore() {
    this.down = false;
  }

  /** Leaves the present connections open but carries nothing more on them, as a lost route does. */
  silence() {
    for (const socket of this.sockets) socket.removeAllListeners("data");
  }

  stop() {
    this.cut();
    this.listener.close();
  }

  private carry(browser: Socket) {
    if (this.down) return browser.destroy();
    const [host, port] = this.addresses[this.connections++ % this.addresses.length].split(":");
    const server = connect(Number(port), host);
    for (const [from, to] of [
      [browser, server],
      [server, browser],
    ]) {
      this.sockets.add(from.setNoDelay());
      from.on("error", () => to.destroy());
      from.on("close", () => this.sockets.delete(from) && to.end());
    }
    browser.on("data", (data) => server.write(data));
    server.on("data", (data) => {
      browser.write(data.subarray(0, this.cutAt - this.delivered));
      this.delivered += data.length;
      if (this.delivered >= this.cutAt) this.cut();
    });
  }
}
