const { StringDecoder } = require("node:string_decoder");
const native = require("./native");
const { encode } = require("./descriptor");
const { codedError } = require("./errors");

class TextEncoder {
  encoding = "utf-8";

  encode(text = "") {
    return encode(String(text));
  }

  /**
   * @param {string} text
   * @param {Uint8Array} into
   */
  encodeInto(text, into) {
    const written = Buffer.from(into.buffer, into.byteOffset, into.length).write(text);
    return { read: native.decodeUtf8(into.subarray(0, written)).length, written };
  }
}

/** @type {Record<string, [name: string, encoding: BufferEncoding]>} */
const labels = { utf8: ["utf-8", "utf8"], utf16: ["utf-16le", "utf16le"], utf16le: ["utf-16le", "utf16le"] };
labels.latin1 = labels.ascii = labels.iso88591 = labels.windows1252 = labels.cp1252 = ["windows-1252", "latin1"];

/** What Windows has where Latin-1 has its second set of control characters. */
const windows = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

class TextDecoder {
  #decoder;
  #started = false;

  /**
   * @param {string} [label]
   * @param {{fatal?: boolean, ignoreBOM?: boolean}} [options]
   */
  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    const known = labels[label.toLowerCase().replaceAll("-", "")];
    if (!known) throw codedError("ERR_ENCODING_NOT_SUPPORTED", `The "${label}" encoding is not supported`, RangeError);
    this.encoding = known[0];
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
    this.#decoder = new StringDecoder(known[1]);
  }

  /**
   * @param {ArrayBuffer | ArrayBufferView} [input]
   * @param {{stream?: boolean}} [options]
   */
  decode(input = new ArrayBuffer(0), { stream = false } = {}) {
    const bytes = require("./bytes").toBuffer(input);
    let text = this.#decoder.write(bytes) + (stream ? "" : this.#decoder.end());
    if (this.encoding === "windows-1252") return text.replace(/[\x80-\x9f]/g, (c) => windows[c.charCodeAt(0) - 0x80]);
    // A replacement character is an error unless the input itself spelled it.
    if (this.fatal && text.includes("\ufffd") && !native.isUtf8(bytes)) {
      throw codedError(
        "ERR_ENCODING_INVALID_ENCODED_DATA",
        `The encoded data was not valid for encoding ${this.encoding}`,
        TypeError,
      );
    }
    const first = !this.#started;
    this.#started = stream && (this.#started || text !== "");
    if (first && !this.ignoreBOM && text[0] === "\ufeff") text = text.slice(1);
    return text;
  }
}

module.exports = { TextEncoder, TextDecoder };
