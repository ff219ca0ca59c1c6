// Streams over pipes and terminals, driven by the event loop.
const { Readable, Writable } = require("node:stream");
const native = require("./native");
const { mustWait, readSome, writeAll } = require("./descriptor");
const { terseError } = require("./errors");
const { POLLIN, POLLOUT, watchers } = require("./loop");

/** @typedef {(error?: Error | null) => void} Done */

/** Reads only when the descriptor is ready, so it need not be in non-blocking mode. */
class Reader extends Readable {
  #watcher;
  #wanted = false;

  /** @param {number} fd */
  constructor(fd) {
    super();
    this.fd = fd;
    this.#watcher = { fd, events: POLLIN, held: true, ready: () => this.#ready() };
    // Standard input is shared: once paused, it leaves the terminal to others and lets the process end.
    if (fd === 0) this.on("pause", () => this.#watch(false)).on("resume", () => this.#watch(this.#wanted));
  }

  /** @param {boolean} watching */
  #watch(watching) {
    if (watching) watchers.add(this.#watcher);
    else watchers.delete(this.#watcher);
  }

  #ready() {
    const bytes = readSome(this.fd);
    if (typeof bytes === "number") {
      if (!mustWait(bytes)) this.destroy(terseError(bytes, "read"));
      return;
    }
    this.#watch((this.#wanted = false));
    this.push(bytes.length ? Buffer.from(bytes.buffer) : null);
  }

  _read() {
    this.#wanted = true;
    this.#watch(this.fd !== 0 || this.readableFlowing !== false || this.listenerCount("readable") > 0);
  }

  /**
   * @param {Error | null} error
   * @param {Done} done
   */
  _destroy(error, done) {
    this.#watch((this.#wanted = false));
    if (this.fd > 2) native.close(this.fd);
    done(error);
  }

  ref() {
    this.#watcher.held = true;
    return this;
  }

  unref() {
    this.#watcher.held = false;
    return this;
  }
}

/** Standard output and error block, as they do in Node, so that nothing is lost at exit. */
class BlockingWriter extends Writable {
  /** @param {number} fd */
  constructor(fd) {
    super();
    this.fd = fd;
  }

  /**
   * @param {Buffer} chunk
   * @param {string} _encoding
   * @param {Done} done
   */
  _write(chunk, _encoding, done) {
    const result = writeAll(this.fd, chunk);
    done(result ? terseError(result, "write") : null);
  }
}

/** Owns the non-blocking end of a pipe. */
class PipeWriter extends Writable {
  #watcher;

  /** @param {number} fd */
  constructor(fd) {
    super();
    this.#watcher = { fd, events: POLLOUT, held: true, ready() {} };
  }

  /**
   * @param {Buffer} chunk
   * @param {string} _encoding
   * @param {Done} done
   */
  _write(chunk, _encoding, done) {
    this.#watcher.ready = () => {
      const count = native.write(this.#watcher.fd, chunk, -1);
      if (count > 0) chunk = chunk.subarray(count);
      if (count >= 0 ? chunk.length : mustWait(count)) return void watchers.add(this.#watcher);
      watchers.delete(this.#watcher);
      done(count < 0 ? terseError(count, "write") : null);
    };
    this.#watcher.ready();
  }

  /**
   * @param {Error | null} error
   * @param {Done} done
   */
  _destroy(error, done) {
    watchers.delete(this.#watcher);
    native.close(this.#watcher.fd);
    done(error);
  }
}

module.exports = { Reader, BlockingWriter, PipeWriter };
