// http.request and https.request. The kernel makes the connections, so there are no sockets or servers.
const { EventEmitter } = require("node:events");
const { Readable, Writable } = require("node:stream");
const { abortError } = require("./errors");
const { defineLazy } = require("./lazy");
const { Exchange } = require("./request");

/** @typedef {(error?: Error | null) => void} Done */

class IncomingMessage extends Readable {
  httpVersion = "1.1";
  complete = false;
  #exchange;

  /**
   * @param {Exchange} exchange
   * @param {Awaited<ReturnType<Exchange["head"]>>} head
   */
  constructor(exchange, { status, statusText, headers }) {
    super();
    this.#exchange = exchange;
    this.statusCode = status;
    this.statusMessage = statusText;
    this.rawHeaders = headers.flat();
    /** @type {Record<string, string | string[]>} */
    this.headers = {};
    for (const [name, pairs] of Map.groupBy(headers, ([each]) => each.toLowerCase())) {
      const values = pairs.map(([, value]) => value);
      this.headers[name] = name === "set-cookie" ? values : values.join(", ");
    }
  }

  _read() {
    this.#exchange.read().then(
      (bytes) => {
        this.complete = !bytes;
        this.push(bytes ?? null);
      },
      (error) => this.destroy(error),
    );
  }

  /** @type {(error: Error | null, done: Done) => void} */
  _destroy(error, done) {
    this.#exchange.close();
    done(error);
  }
}

class ClientRequest extends Writable {
  #url;
  /** @type {Map<string, unknown>} */
  #headers = new Map();
  /** @type {Exchange | undefined} */
  #exchange;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /**
   * @param {URL} url
   * @param {Record<string, any>} options
   */
  constructor(url, { method = "GET", headers = {}, auth, signal, timeout }) {
    super({ autoDestroy: false });
    this.#url = url;
    this.method = method.toUpperCase();
    if (auth) this.setHeader("authorization", `Basic ${Buffer.from(auth).toString("base64")}`);
    for (const [name, value] of Object.entries(headers)) this.setHeader(name, value);
    signal?.addEventListener("abort", () => this.destroy(abortError(signal)));
    if (timeout) this.setTimeout(timeout);
  }

  /** @type {(name: string, value: unknown) => this} */
  setHeader(name, value) {
    this.#headers.set(name.toLowerCase(), value);
    return this;
  }

  /** @param {string} name */
  getHeader(name) {
    return this.#headers.get(name.toLowerCase());
  }

  /** @param {string} name */
  removeHeader(name) {
    this.#headers.delete(name.toLowerCase());
  }

  /**
   * Emits "timeout" if no response has begun by then.
   * @type {(milliseconds: number, listener?: () => void) => this}
   */
  setTimeout(milliseconds, listener) {
    clearTimeout(this.#timer);
    if (milliseconds) this.#timer = setTimeout(() => this.emit("timeout"), milliseconds).unref();
    return listener ? this.once("timeout", listener) : this;
  }

  #start() {
    const headers = [...this.#headers].flatMap(([name, values]) =>
      [values].flat().map((value) => /** @type {[string, string]} */ ([name, String(value)])),
    );
    const exchange = new Exchange(this.method, this.#url, headers);
    exchange.head().then(
      (head) => {
        clearTimeout(this.#timer);
        const response = new IncomingMessage(exchange, head).on("close", () => this.destroy());
        process.nextTick(() => this.emit("response", response) || response.resume());
      },
      (error) => this.destroy(error),
    );
    return exchange;
  }

  /** @type {(...args: any[]) => this} */
  end(...args) {
    const whole = !this.#exchange && args[0] && typeof args[0] !== "function";
    if (whole && !this.getHeader("transfer-encoding"))
      this.setHeader(
        "content-length",
        Buffer.byteLength(args[0], typeof args[1] === "string" ? /** @type {any} */ (args[1]) : "utf8"),
      );
    return super.end(...args);
  }

  /** @type {(chunk: Buffer, encoding: string, done: Done) => void} */
  _write(chunk, _encoding, done) {
    if (this.getHeader("content-length") === undefined) this.setHeader("transfer-encoding", "chunked");
    (this.#exchange ??= this.#start()).write(chunk).then(() => done());
  }

  /** @param {Done} done */
  _final(done) {
    (this.#exchange ??= this.#start()).end();
    done();
  }

  /** @type {(error: Error | null, done: Done) => void} */
  _destroy(error, done) {
    clearTimeout(this.#timer);
    this.#exchange?.close(error);
    done(error);
  }
}

/** The kernel keeps the connections, so an agent has nothing to do. */
class Agent extends EventEmitter {
  destroy() {}
}

/** @param {string} protocol */
exports.forProtocol = function forProtocol(protocol) {
  /** @param {any[]} args a URL, options, or both, and then a callback */
  function request(...args) {
    const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
    const given =
      typeof args[0] === "string" || args[0] instanceof URL
        ? require("node:url").urlToHttpOptions(new URL(args.shift()))
        : {};
    const options = { protocol, ...given, ...args[0] };
    const host = options.hostname ?? options.host ?? "localhost";
    const url = new URL(
      `${options.protocol}//${/:.*:/.test(host) ? `[${host}]` : host}${options.port ? `:${options.port}` : ""}${options.path ?? "/"}`,
    );
    const started = new ClientRequest(url, options);
    return callback ? started.once("response", callback) : started;
  }
  const client = {
    request,
    get: (/** @type {unknown[]} */ ...args) => request(...args).end(),
    Agent,
    globalAgent: new Agent(),
    ClientRequest,
    IncomingMessage,
  };
  return defineLazy(client, {
    METHODS: () => require("./http-names").METHODS,
    STATUS_CODES: () => require("./http-names").STATUS_CODES,
  });
};
