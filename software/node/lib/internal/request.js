// One exchange with the kernel's HTTP service. `fetch` and `http.request` are both built on it.
const native = require("./native");
const { mustWait, readSome } = require("./descriptor");
const { describe, terseError } = require("./errors");
const { POLLIN, POLLOUT, watchers } = require("./loop");

exports.Exchange = class Exchange {
  #fd;
  /** What was read beyond the response's head. @type {Uint8Array | undefined} */
  #ahead;
  /** Ends each wait in progress. @type {Set<() => void>} */
  #waits = new Set();
  /** @type {{reason: unknown} | undefined} */
  #closed;

  /**
   * @param {string} method
   * @param {URL} url
   * @param {Iterable<[string, string]>} headers
   */
  constructor(method, url, headers) {
    const lines = [
      `${method} ${url.href.split("#")[0]}`,
      ...Array.from(headers, ([name, value]) => `${name}: ${value}`),
    ];
    const broken = lines.find((line) => /[\r\n]/.test(line));
    if (broken) throw new TypeError(`Invalid character in ${JSON.stringify(broken)}`);
    this.#fd = native.httpOpen(Buffer.from(`${lines.join("\n")}\n\n`, "latin1"));
    if (this.#fd < 0) throw terseError(this.#fd, "request");
  }

  /** @param {number} events */
  #ready(events) {
    return new Promise((resolve) => {
      const ready = () => {
        watchers.delete(watcher);
        this.#waits.delete(ready);
        resolve(undefined);
      };
      const watcher = { fd: this.#fd, events, held: true, ready };
      watchers.add(watcher);
      this.#waits.add(ready);
    });
  }

  /**
   * Sends part of the body. It is false once nobody is listening: the response says why.
   * @param {Uint8Array} bytes
   */
  async write(bytes) {
    while (bytes.length && !this.#closed) {
      const count = native.write(this.#fd, bytes, -1);
      if (count >= 0) bytes = bytes.subarray(count);
      else if (mustWait(count)) await this.#ready(POLLOUT);
      else return false;
    }
    return !this.#closed;
  }

  end() {
    if (!this.#closed) native.httpEnd(this.#fd);
  }

  /** The next part of the response, or undefined at its end. */
  async read() {
    let bytes = this.#ahead?.length ? this.#ahead : undefined;
    this.#ahead = undefined;
    while (!bytes) {
      // Always by way of the loop, so that a fast response cannot starve the keyboard.
      if (!this.#closed) await this.#ready(POLLIN);
      if (this.#closed) throw this.#closed.reason;
      const result = readSome(this.#fd);
      if (typeof result !== "number") bytes = result;
      else if (!mustWait(result))
        this.close(Object.assign(new Error(native.httpError(this.#fd)), { errno: result, code: describe(result)[0] }));
    }
    if (bytes.length) return bytes;
    this.close();
    return undefined;
  }

  async head() {
    let bytes = Buffer.alloc(0);
    while (!bytes.includes("\n\n")) bytes = Buffer.concat([bytes, /** @type {Uint8Array} */ (await this.read())]);
    const end = bytes.indexOf("\n\n");
    this.#ahead = new Uint8Array(bytes.subarray(end + 2));
    const [first, ...lines] = bytes.toString("latin1", 0, end).split("\n");
    /** @type {[string, string][]} */
    const headers = lines.map((line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 2)]);
    return { status: Number(first.slice(0, 3)), statusText: first.slice(4), headers };
  }

  /** @param {unknown} [reason] what any read in progress is to throw */
  close(reason) {
    if (this.#closed) return;
    this.#closed = { reason };
    this.#waits.forEach((end) => end());
    native.close(this.#fd);
  }
};
