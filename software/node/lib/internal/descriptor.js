// Reading and writing whole things on descriptors that may or may not block.
const native = require("./native");
const { errno, check } = require("./errors");
const loop = require("./loop");

const scratch = new Uint8Array(65536);

/** @param {number} result */
const mustWait = (result) => result === errno.EAGAIN || result === errno.EINTR;

/**
 * Reads once. The result is empty at the end of the file, and a number if the read failed.
 * @param {number} fd
 */
function readSome(fd) {
  const count = native.read(fd, scratch, -1);
  return count < 0 ? count : scratch.slice(0, count);
}

/**
 * Blocks until all is written. Returns 0 or an errno.
 * @param {number} fd
 * @param {Uint8Array} bytes
 */
function writeAll(fd, bytes) {
  for (let done = 0; done < bytes.length;) {
    const count = native.write(fd, done ? bytes.subarray(done) : bytes, -1);
    if (count >= 0) done += count;
    else if (mustWait(count)) loop.poll([{ fd, events: loop.POLLOUT }], Infinity);
    else return count;
  }
  return 0;
}

/**
 * Blocks until the end of the file.
 * @param {number} fd
 */
function readAll(fd) {
  const size = check(native.fstat(fd), "fstat")[8];
  // One spare byte lets a file of the expected size show its end without a copy.
  let bytes = new Uint8Array(size ? size + 1 : 4096);
  for (let done = 0; ;) {
    if (done === bytes.length) {
      const full = bytes;
      (bytes = new Uint8Array(2 * done)).set(full);
    }
    const count = native.read(fd, bytes.subarray(done), -1);
    if (count === 0) return bytes.subarray(0, done);
    if (mustWait(count)) loop.poll([{ fd, events: loop.POLLIN }], Infinity);
    else done += check(count, "read");
  }
}

/**
 * @param {string} path
 * @param {number} [flags]
 */
function readFile(path, flags = 0) {
  const fd = check(native.open(path, flags, 0o666), "open", path);
  try {
    return readAll(fd);
  } finally {
    native.close(fd);
  }
}

/** @param {string} text */
const encode = (text) => new Uint8Array(native.encodeUtf8(text.toWellFormed()));

module.exports = { mustWait, readSome, writeAll, readAll, readFile, encode };
