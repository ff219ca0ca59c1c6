// The buffer package, with UTF-8 done in C and with base64url added.
const { Buffer, SlowBuffer, kMaxLength, INSPECT_MAX_BYTES } = /** @type {any} */ (require("buffer/"));
const native = require("./internal/native");
const { defineLazy } = require("./internal/lazy");

const { from, byteLength, isEncoding } = Buffer;
const { toString, write } = Buffer.prototype;

/** @param {unknown} encoding */
const isUtf8 = (encoding) => !encoding || encoding === "utf8" || encoding === "utf-8";
/** The package's base64 decoder reads both alphabets. @param {unknown} encoding */
const forDecoding = (encoding) => (encoding === "base64url" ? "base64" : encoding);
/** @param {string} text */
const encodeUtf8 = (text) => native.encodeUtf8(text.toWellFormed());

/** @type {(value: unknown, encoding?: unknown, length?: number) => Buffer} */
Buffer.from = (value, encoding, length) =>
  typeof value === "string" && isUtf8(encoding) ? from(encodeUtf8(value)) : from(value, forDecoding(encoding), length);

/** @type {(value: unknown, encoding?: unknown) => number} */
Buffer.byteLength = (value, encoding) =>
  typeof value === "string" && isUtf8(encoding)
    ? encodeUtf8(value).byteLength
    : byteLength(value, forDecoding(encoding));

/** @param {unknown} encoding */
Buffer.isEncoding = (encoding) => isEncoding(forDecoding(encoding));

/** @type {(this: Uint8Array, encoding?: string, start?: number, end?: number) => string} */
Buffer.prototype.toString = function (encoding, start = 0, end = Infinity) {
  if (encoding === "base64url")
    return toString.call(this, "base64", start, end).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  if (!isUtf8(encoding)) return toString.call(this, encoding, start, end);
  return native.decodeUtf8(
    start <= 0 && end >= this.length ? this : this.subarray(Math.max(start, 0), Math.max(end, 0)),
  );
};

/** @type {(this: Uint8Array, text: string, ...rest: unknown[]) => number} */
Buffer.prototype.write = function (text, ...rest) {
  return write.call(this, text, ...rest.map(forDecoding));
};

/** @type {(text: unknown, invalid: RegExp) => string} */
function checked(text, invalid) {
  if (invalid.test(String(text))) throw new DOMException("Invalid character", "InvalidCharacterError");
  return String(text);
}

module.exports = defineLazy(
  {
    Buffer,
    SlowBuffer,
    kMaxLength,
    INSPECT_MAX_BYTES,
    constants: { MAX_LENGTH: kMaxLength, MAX_STRING_LENGTH: 2 ** 30 - 1 },
    isUtf8: native.isUtf8,
    atob: (/** @type {unknown} */ text) => from(checked(text, /[^A-Za-z0-9+/=\s]/), "base64").toString("latin1"),
    btoa: (/** @type {unknown} */ text) => from(checked(text, /[\u0100-\uffff]/), "latin1").toString("base64"),
  },
  { Blob: () => Blob, File: () => File },
);
