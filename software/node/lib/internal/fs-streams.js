const { Readable, Writable } = require("node:stream");
const { writeAll } = require("./descriptor");
const { check } = require("./errors");
const { operations: fs, toOptions } = require("./fs-sync");

/** @typedef {(error?: Error | null) => void} Done */

/**
 * The options that open a stream's file when it starts and close it when it ends.
 * @param {import("node:fs").PathLike} path
 * @param {Record<string, any>} options
 * @param {string} flags
 */
function lifecycle(path, options, flags) {
  return {
    ...options,
    autoDestroy: options.autoClose ?? true,
    /** @type {(this: any, done: Done) => void} */
    construct(done) {
      this.fd = options.fd?.fd ?? options.fd ?? fs.open(path, options.flags ?? flags, options.mode);
      done();
      this.emit("open", this.fd);
      this.emit("ready");
    },
    /** @type {(this: any, error: Error | null, done: Done) => void} */
    destroy(error, done) {
      if (options.fd?.close) options.fd.close();
      else if (this.fd !== null) fs.close(this.fd);
      this.fd = null;
      done(error);
    },
  };
}

/**
 * @param {Readable | Writable} stream
 * @param {() => void} [closed]
 */
function close(stream, closed) {
  if (closed) stream.once("close", closed);
  if (stream instanceof Writable) stream.end();
  else stream.destroy();
}

class ReadStream extends Readable {
  /** @type {any} */
  fd = null;
  bytesRead = 0;

  /**
   * @param {import("node:fs").PathLike} path
   * @param {Record<string, any> | string} [given]
   */
  constructor(path, given) {
    const options = toOptions(given);
    super({ highWaterMark: 65536, ...lifecycle(path, options, "r") });
    this.path = path;
    this.start = options.start;
    this.end = options.end ?? Infinity;
  }

  /** @param {number} size */
  _read(size) {
    const at = (this.start ?? 0) + this.bytesRead;
    const buffer = Buffer.alloc(Math.min(size, this.end - at + 1));
    const count = fs.read(this.fd, buffer, { position: this.start === undefined ? null : at });
    this.bytesRead += count;
    setImmediate(() => this.push(count ? buffer.subarray(0, count) : null));
  }

  /** @param {() => void} [closed] */
  close(closed) {
    close(this, closed);
  }
}

class WriteStream extends Writable {
  /** @type {any} */
  fd = null;
  bytesWritten = 0;

  /**
   * @param {import("node:fs").PathLike} path
   * @param {Record<string, any> | string} [given]
   */
  constructor(path, given) {
    const options = toOptions(given);
    super({ defaultEncoding: options.encoding, ...lifecycle(path, options, "w") });
    this.path = path;
    this.start = options.start;
  }

  /** @type {(chunk: Buffer, encoding: string, done: Done) => void} */
  _write(chunk, _encoding, done) {
    try {
      if (this.start === undefined) check(writeAll(this.fd, chunk), "write");
      else fs.write(this.fd, chunk, { position: this.start + this.bytesWritten });
      this.bytesWritten += chunk.length;
      setImmediate(done);
    } catch (error) {
      done(/** @type {Error} */ (error));
    }
  }

  /** @param {() => void} [closed] */
  close(closed) {
    close(this, closed);
  }
}

module.exports = { ReadStream, WriteStream };
