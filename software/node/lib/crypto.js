// Random numbers and digests. There are no ciphers or keys.
const { Transform } = require("node:stream");
const native = require("./internal/native");
const { present, toBuffer } = require("./internal/bytes");
const { check, codedError, unsupported } = require("./internal/errors");

const hashes = () => require("./internal/hashes");

/**
 * Always asks the kernel, so that two forks of a VM never share a sequence.
 * @template {ArrayBufferView} T
 * @param {T} view
 */
function randomFillSync(view, offset = 0, size = Infinity) {
  const unit = Number(Reflect.get(view, "BYTES_PER_ELEMENT") ?? 1);
  const bytes = toBuffer(view).subarray(offset * unit, (offset + size) * unit);
  for (let done = 0; done < bytes.length;) done += check(native.getrandom(bytes.subarray(done)), "getrandom");
  return view;
}

/** @param {number} size */
const randomBytes = (size) => randomFillSync(Buffer.alloc(size));

/** @type {(work: (...args: any[]) => unknown) => (...args: any[]) => unknown} */
const withOptionalCallback =
  (work) =>
  (...args) =>
    typeof args.at(-1) === "function" ? void setImmediate(args.pop(), null, work(...args)) : work(...args);

function randomUUID() {
  const bytes = randomBytes(16);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** @param {number[]} bounds */
function randomInt(...bounds) {
  const [min, max] = bounds.length > 1 ? bounds : [0, bounds[0]];
  const range = max - min;
  if (!(range > 0 && range <= 2 ** 48))
    throw codedError("ERR_OUT_OF_RANGE", 'The value of "max" is out of range', RangeError);
  // Draws past the last whole multiple of the range would favour small numbers.
  for (;;) {
    const draw = randomBytes(6).readUIntBE(0, 6);
    if (draw < 2 ** 48 - (2 ** 48 % range)) return min + (draw % range);
  }
}

class Hash extends Transform {
  #state;

  /** @param {{update(bytes: Uint8Array): unknown, digest(): Uint8Array, clone(): any}} state */
  constructor(state) {
    super({
      transform: (chunk, _encoding, done) => (this.update(chunk), done()),
      flush: (done) => done(null, this.digest()),
    });
    this.#state = state;
  }

  /** @type {(data: unknown, encoding?: BufferEncoding) => this} */
  update(data, encoding) {
    this.#state.update(toBuffer(data, encoding));
    return this;
  }

  /** @param {BufferEncoding} [encoding] */
  digest(encoding) {
    return present(this.#state.clone().digest(), encoding);
  }

  copy() {
    return new Hash(this.#state.clone());
  }
}

/** @param {string} algorithm */
const createHash = (algorithm) => new Hash(hashes().named(algorithm).create());

/** @type {(password: unknown, salt: unknown, rounds: number, length: number, algorithm: string) => Buffer} */
const pbkdf2Sync = (password, salt, rounds, length, algorithm) =>
  present(hashes().pbkdf2(hashes().named(algorithm), toBuffer(password), toBuffer(salt), { c: rounds, dkLen: length }));

const subtle = {
  /** @type {(algorithm: any, data: unknown) => Promise<ArrayBufferLike>} */
  digest: async (algorithm, data) => hashes().named(algorithm.name ?? algorithm)(toBuffer(data)).buffer,
  ...Object.fromEntries(
    ["decrypt", "deriveBits", "deriveKey", "encrypt", "exportKey", "generateKey", "importKey", "sign", "verify"].map(
      (name) => [name, unsupported(`crypto.subtle.${name}`)],
    ),
  ),
};
const webcrypto = {
  subtle,
  randomUUID,
  getRandomValues: (/** @type {ArrayBufferView} */ view) => randomFillSync(view),
};

module.exports = {
  ...webcrypto,
  webcrypto,
  randomFillSync,
  randomFill: withOptionalCallback(randomFillSync),
  randomBytes: withOptionalCallback(randomBytes),
  randomInt: withOptionalCallback(randomInt),
  pbkdf2Sync,
  pbkdf2: withOptionalCallback(pbkdf2Sync),
  Hash,
  createHash,
  getHashes: () => Object.keys(hashes().algorithms),
  /** @type {(algorithm: string, data: unknown, encoding?: BufferEncoding) => unknown} */
  hash: (algorithm, data, encoding = "hex") => createHash(algorithm).update(data).digest(encoding),
  /** @type {(algorithm: string, key: unknown) => Hash} */
  createHmac: (algorithm, key) => new Hash(hashes().hmac.create(hashes().named(algorithm), toBuffer(key))),

  /** @type {(a: ArrayBufferView, b: ArrayBufferView) => boolean} */
  timingSafeEqual(a, b) {
    const [left, right] = [toBuffer(a), toBuffer(b)];
    if (left.length !== right.length)
      throw codedError(
        "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH",
        "Input buffers must have the same byte length",
        RangeError,
      );
    return left.reduce((differences, byte, i) => differences | (byte ^ right[i]), 0) === 0;
  },
};
