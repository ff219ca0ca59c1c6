// An open file of fs/promises.
const { abortError } = require("./errors");
const { operations } = require("./fs-sync");

/**
 * Answers on the loop's next turn, so that a chain of operations does not starve timers and input.
 * @template T
 * @param {(...args: any[]) => T} operation
 * @returns {(...args: any[]) => Promise<T>}
 */
function promised(operation) {
  return async (...args) => {
    const signal = args.at(-1)?.signal;
    if (signal?.aborted) throw abortError(signal);
    try {
      return operation(...args);
    } finally {
      await new Promise((resolve) => setImmediate(resolve));
    }
  };
}

class FileHandle {
  /** @param {number} fd */
  constructor(fd) {
    this.fd = fd;
  }

  /** @type {(buffer?: any, ...range: unknown[]) => Promise<object>} */
  async read(buffer, ...range) {
    if (!ArrayBuffer.isView(buffer)) return this.read(buffer?.buffer ?? Buffer.alloc(16384), buffer);
    return { bytesRead: await promised(operations.read)(this.fd, buffer, ...range), buffer };
  }

  /** @type {(buffer: unknown, ...range: unknown[]) => Promise<object>} */
  async write(buffer, ...range) {
    return { bytesWritten: await promised(operations.write)(this.fd, buffer, ...range), buffer };
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }

  async close() {
    const { fd } = this;
    this.fd = -1;
    if (fd >= 0) operations.close(fd);
  }

  /** @param {object} [options] */
  createReadStream(options) {
    return require("node:fs").createReadStream("", { ...options, fd: /** @type {any} */ (this) });
  }

  /** @param {object} [options] */
  createWriteStream(options) {
    return require("node:fs").createWriteStream("", { ...options, fd: /** @type {any} */ (this) });
  }

  /** @param {object} [options] */
  readLines(options) {
    return require("node:readline").createInterface({ input: this.createReadStream(options) });
  }
}

const { fstat, fchmod, fchown, futimes, ftruncate, fsync, readFile, writeFile, appendFile } = operations;
const methods = {
  stat: fstat,
  chmod: fchmod,
  chown: fchown,
  utimes: futimes,
  truncate: ftruncate,
  sync: fsync,
  datasync: fsync,
  readFile,
  writeFile,
  appendFile,
};
for (const [name, operation] of Object.entries(methods)) {
  Object.assign(FileHandle.prototype, {
    /** @type {(this: FileHandle, ...args: unknown[]) => Promise<unknown>} */
    [name](...args) {
      return promised(operation)(this.fd, ...args);
    },
  });
}

module.exports = { FileHandle, promised };
