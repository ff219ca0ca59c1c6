// Files are in the VM's own memory, so each operation is done at once. Only its answer waits for
// the event loop.
const native = require("./internal/native");
const { checkFunction } = require("./internal/errors");
const { constants } = require("./internal/fs-constants");
const { operations, toPath } = require("./internal/fs-sync");
const { defineLazy } = require("./internal/lazy");
const { Dirent, Stats } = require("./internal/stats");

/** @param {(...args: any[]) => unknown[]} operation gives the callback's arguments after the error */
function withCallback(operation) {
  return (/** @type {any[]} */ ...args) => {
    const callback = args.pop();
    checkFunction(callback, "cb");
    try {
      const results = operation(...args);
      setImmediate(callback, null, ...(results[0] === undefined ? [] : results));
    } catch (error) {
      // A wrong argument is the caller's fault, and is thrown at it.
      if (error instanceof TypeError) throw error;
      setImmediate(callback, error);
    }
  };
}

/** @param {unknown} path */
function existsSync(path) {
  try {
    return native.access(toPath(path), 0) === 0;
  } catch {
    return false;
  }
}

const streams = () => require("./internal/fs-streams");

/** @type {Record<string, any>} */
const fs = {
  constants,
  Stats,
  Dirent,
  existsSync,
  /** @type {(path: unknown, callback: (exists: boolean) => void) => void} */
  exists: (path, callback) => void setImmediate(callback, existsSync(path)),
  createReadStream: (/** @type {[string, any]} */ ...args) => new (streams().ReadStream)(...args),
  createWriteStream: (/** @type {[string, any]} */ ...args) => new (streams().WriteStream)(...args),
};

for (const name of /** @type {const} */ (["F_OK", "R_OK", "W_OK", "X_OK"])) fs[name] = constants[name];
for (const name of /** @type {const} */ (["watch", "watchFile", "unwatchFile"])) {
  fs[name] = (/** @type {[string]} */ ...args) => require("./internal/fs-watch")[name](...args);
}
for (const [name, operation] of /** @type {[string, Function][]} */ (Object.entries(operations))) {
  const transfers = name === "read" || name === "write" || name === "writev";
  fs[`${name}Sync`] = operation;
  fs[name] = withCallback((...args) => (transfers ? [operation(...args), args[1]] : [operation(...args)]));
}
const { close, read } = fs;
/** @type {(fd: number, ...rest: any[]) => void} */
fs.read = (fd, ...rest) =>
  ArrayBuffer.isView(rest[0]) ? read(fd, ...rest) : read(fd, rest.at(-2)?.buffer ?? Buffer.alloc(16384), ...rest);
fs.close = (/** @type {number} */ fd, callback = () => {}) => close(fd, callback);
const promisified = Symbol.for("nodejs.util.promisify.custom");
fs.exists[promisified] = async (/** @type {unknown} */ path) => existsSync(path);
for (const name of /** @type {const} */ (["read", "write"])) {
  /** @type {(fd: number, buffer: unknown, ...range: unknown[]) => Promise<object>} */
  fs[name][promisified] = (fd, buffer, ...range) =>
    new (require("./internal/file-handle").FileHandle)(fd)[name](buffer, ...range);
}
/** @param {[() => void]} args */
fs.cp = (...args) => require("node:util").callbackify(fs.promises.cp)(...args);
fs.realpath.native = fs.realpath;
fs.realpathSync.native = fs.realpathSync;

module.exports = defineLazy(fs, {
  promises: () => require("./internal/builtins").getBuiltinModule("fs/promises"),
  ReadStream: () => streams().ReadStream,
  WriteStream: () => streams().WriteStream,
});
