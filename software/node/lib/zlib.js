// gzip and deflate, each as a stream, a call with a callback and a call that waits. There is no Brotli.
const { Transform } = require("node:stream");
const pako = require("pako");
const { toBuffer } = require("./internal/bytes");
const { codedError } = require("./internal/errors");

/** Each codec's class, and the window size by which zlib is told its format. */
const codecs = /** @type {const} */ ({
  Gzip: [pako.Deflate, 31],
  Gunzip: [pako.Inflate, 31],
  Deflate: [pako.Deflate, 15],
  Inflate: [pako.Inflate, 15],
  DeflateRaw: [pako.Deflate, -15],
  InflateRaw: [pako.Inflate, -15],
  Unzip: [pako.Inflate, 47],
});

/**
 * @param {(typeof codecs)[keyof typeof codecs]} format
 * @param {{level?: number} | undefined} options
 * @param {(bytes: Buffer) => void} output
 * @returns {(bytes: Uint8Array, last: boolean) => void}
 */
function open([Codec, windowBits], options, output) {
  const onData = (/** @type {Uint8Array} */ bytes) => output(toBuffer(bytes));
  /** @returns {any} */
  const begin = () => Object.assign(new Codec({ windowBits, level: options?.level ?? -1 }), { onData });
  let codec = begin();
  return (bytes, last) => {
    // One gzip file may follow another, and begin just where a chunk does.
    if (codec.ended && windowBits > 15 && bytes[0]) codec = begin();
    if (codec.push(bytes, last)) return;
    throw codec.err === pako.Z_BUF_ERROR
      ? codedError("Z_BUF_ERROR", "unexpected end of file")
      : codedError("Z_DATA_ERROR", codec.msg);
  };
}

/** @type {(work: () => unknown, done: (error: any, value?: any) => void) => void} */
function attempt(work, done) {
  let value;
  try {
    value = work();
  } catch (error) {
    return done(error);
  }
  done(null, value);
}

exports.constants = {
  Z_NO_COMPRESSION: 0,
  Z_BEST_SPEED: 1,
  Z_BEST_COMPRESSION: 9,
  Z_DEFAULT_COMPRESSION: -1,
  Z_SYNC_FLUSH: 2,
};

for (const [Name, format] of Object.entries(codecs)) {
  const name = Name[0].toLowerCase() + Name.slice(1);
  /** @type {(data: unknown, options?: object) => Buffer} */
  const whole = (data, options) => {
    /** @type {Buffer[]} */
    const chunks = [];
    open(format, options, (bytes) => chunks.push(bytes))(toBuffer(data), true);
    return Buffer.concat(chunks);
  };
  Object.assign(exports, {
    [`${name}Sync`]: whole,
    /** @type {(data: unknown, ...rest: any[]) => void} */
    [name]: (data, ...rest) => void setImmediate(attempt, () => whole(data, rest.at(-2)), rest.at(-1)),
    [`create${Name}`](/** @type {object} */ options) {
      const push = open(format, options, (bytes) => stream.push(bytes));
      const stream = new Transform({
        transform: (chunk, _encoding, done) => attempt(() => push(chunk, false), done),
        flush: (done) => attempt(() => push(new Uint8Array(), true), done),
      });
      return stream;
    },
  });
}
