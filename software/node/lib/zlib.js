// gzip and deflate, each as a stream, a call with a callback and a call that waits. There is no Brotli.
const { Transform } = require("node:stream");
const fflate = require("fflate/browser");
const { toBuffer } = require("./internal/bytes");
const { codedError } = require("./internal/errors");

const codecs = {
  Gzip: fflate.Gzip,
  Gunzip: fflate.Gunzip,
  Deflate: fflate.Zlib,
  Inflate: fflate.Unzlib,
  DeflateRaw: fflate.Deflate,
  InflateRaw: fflate.Inflate,
  Unzip: fflate.Decompress,
};

/**
 * @param {any} Codec
 * @param {{level?: number} | undefined} options
 * @param {(bytes: Buffer) => void} output
 * @returns {(bytes: Uint8Array, last: boolean) => void}
 */
function open(Codec, options, output) {
  const codec = new Codec({ mtime: 0, level: options?.level === -1 ? undefined : options?.level });
  codec.ondata = (/** @type {Uint8Array} */ bytes) => bytes.length && output(Buffer.from(bytes));
  return (bytes, last) => {
    try {
      codec.push(bytes, last);
    } catch (error) {
      throw codedError("Z_DATA_ERROR", /** @type {Error} */ (error).message);
    }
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

for (const [Name, Codec] of Object.entries(codecs)) {
  const name = Name[0].toLowerCase() + Name.slice(1);
  /** @type {(data: unknown, options?: object) => Buffer} */
  const whole = (data, options) => {
    /** @type {Buffer[]} */
    const chunks = [];
    open(Codec, options, (bytes) => chunks.push(bytes))(toBuffer(data), true);
    return Buffer.concat(chunks);
  };
  Object.assign(exports, {
    [`${name}Sync`]: whole,
    /** @type {(data: unknown, ...rest: any[]) => void} */
    [name]: (data, ...rest) => void setImmediate(attempt, () => whole(data, rest.at(-2)), rest.at(-1)),
    [`create${Name}`](/** @type {object} */ options) {
      const push = open(Codec, options, (bytes) => stream.push(bytes));
      const stream = new Transform({
        transform: (chunk, _encoding, done) => attempt(() => push(chunk, false), done),
        flush: (done) => attempt(() => push(new Uint8Array(), true), done),
      });
      return stream;
    },
  });
}
