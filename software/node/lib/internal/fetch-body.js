// The body that requests and responses share.
const { toBuffer } = require("./bytes");

/**
 * @param {any} source
 * @returns {[content: Uint8Array | Blob | ReadableStream<Uint8Array>, type?: string]}
 */
function extract(source) {
  if (source instanceof ArrayBuffer || ArrayBuffer.isView(source)) return [new Uint8Array(toBuffer(source))];
  if (typeof source === "object") {
    if (source instanceof ReadableStream) return [source];
    if (source[Symbol.asyncIterator]) return [/** @type {any} */ (ReadableStream).from(source)];
    if (source instanceof Blob) return [source, source.type];
    if (source instanceof FormData) return extract(require("./blob").formDataToBlob(source));
    if (source instanceof URLSearchParams)
      return [toBuffer(String(source)), "application/x-www-form-urlencoded;charset=UTF-8"];
  }
  return [toBuffer(String(source)), "text/plain;charset=UTF-8"];
}

/** The body as it was given, which can be sent again unless it is a stream. */
const content = Symbol("content");

class Body {
  /** @type {ReadableStream<Uint8Array> | undefined} */
  #stream;
  #used = false;

  /**
   * @param {unknown} source
   * @param {import("./headers").Headers} headers
   */
  constructor(source, headers) {
    const [given, type] = source === undefined || source === null ? [] : extract(source);
    if (type && !headers.has("content-type")) headers.set("content-type", type);
    this[content] = given;
    this.headers = headers;
  }

  get body() {
    const given = this[content];
    if (!given || given instanceof ReadableStream) return given ?? null;
    return (this.#stream ??=
      given instanceof Uint8Array ? /** @type {any} */ (ReadableStream).from([given]) : given.stream());
  }

  get bodyUsed() {
    return this.#used || Boolean(this.body?.locked);
  }

  async bytes() {
    if (this.bodyUsed) throw new TypeError("Body is unusable: Body has already been read");
    this.#used = this.body !== null;
    return new Uint8Array(
      this.body ? await require("node:stream/consumers").arrayBuffer(this.body) : new ArrayBuffer(0),
    );
  }

  async arrayBuffer() {
    return (await this.bytes()).buffer;
  }

  async text() {
    return new TextDecoder().decode(await this.bytes());
  }

  async json() {
    return JSON.parse(await this.text());
  }

  async blob() {
    return new Blob([await this.bytes()], { type: this.headers.get("content-type") ?? "" });
  }

  /** A body for a clone, which leaves this one whole. */
  _copy() {
    if (this.bodyUsed) throw new TypeError("Body has already been consumed");
    if (!(this[content] instanceof ReadableStream)) return this[content];
    const [kept, copy] = this[content].tee();
    this[content] = kept;
    return copy;
  }
}

module.exports = { Body, content };
