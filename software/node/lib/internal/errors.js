// Errors with the codes and messages that Node gives them.

/** @type {Record<number, [code: string, text: string]>} */
const systemErrors = {
  1: ["EPERM", "operation not permitted"],
  2: ["ENOENT", "no such file or directory"],
  3: ["ESRCH", "no such process"],
  4: ["EINTR", "interrupted system call"],
  5: ["EIO", "i/o error"],
  6: ["ENXIO", "no such device or address"],
  7: ["E2BIG", "argument list too long"],
  8: ["ENOEXEC", "exec format error"],
  9: ["EBADF", "bad file descriptor"],
  11: ["EAGAIN", "resource temporarily unavailable"],
  12: ["ENOMEM", "not enough memory"],
  13: ["EACCES", "permission denied"],
  16: ["EBUSY", "resource busy or locked"],
  17: ["EEXIST", "file already exists"],
  18: ["EXDEV", "cross-device link not permitted"],
  20: ["ENOTDIR", "not a directory"],
  21: ["EISDIR", "illegal operation on a directory"],
  22: ["EINVAL", "invalid argument"],
  23: ["ENFILE", "file table overflow"],
  24: ["EMFILE", "too many open files"],
  25: ["ENOTTY", "inappropriate ioctl for device"],
  27: ["EFBIG", "file too large"],
  28: ["ENOSPC", "no space left on device"],
  29: ["ESPIPE", "invalid seek"],
  30: ["EROFS", "read-only file system"],
  31: ["EMLINK", "too many links"],
  32: ["EPIPE", "broken pipe"],
  36: ["ENAMETOOLONG", "name too long"],
  38: ["ENOSYS", "function not implemented"],
  39: ["ENOTEMPTY", "directory not empty"],
  40: ["ELOOP", "too many symbolic links encountered"],
  95: ["ENOTSUP", "operation not supported on socket"],
  104: ["ECONNRESET", "connection reset by peer"],
  105: ["ENOBUFS", "no buffer space available"],
  110: ["ETIMEDOUT", "connection timed out"],
  111: ["ECONNREFUSED", "connection refused"],
  122: ["EDQUOT", "disk quota exceeded"],
};

/** Each error's number, negated as the bindings return it. */
const errno = Object.fromEntries(Object.entries(systemErrors).map(([number, [code]]) => [code, -number]));

/** @param {number} result */
const describe = (result) => systemErrors[-result] ?? ["UNKNOWN", `unknown error ${-result}`];

/**
 * @param {number} result
 * @param {string} syscall
 * @param {string} [path]
 * @param {string} [dest]
 * @returns {NodeJS.ErrnoException}
 */
function systemError(result, syscall, path, dest) {
  const [code, text] = describe(result);
  const paths = (path === undefined ? "" : ` '${path}'`) + (dest === undefined ? "" : ` -> '${dest}'`);
  const error = new Error(`${code}: ${text}, ${syscall}${paths}`);
  return Object.assign(
    error,
    { errno: result, code, syscall },
    path !== undefined && { path },
    dest !== undefined && { dest },
  );
}

/**
 * The shorter form that processes and streams use, such as "kill ESRCH".
 * @param {number} result
 * @param {string} syscall
 */
function terseError(result, syscall) {
  const [code] = describe(result);
  return Object.assign(new Error(`${syscall} ${code}`), { errno: result, code, syscall });
}

/**
 * Returns a binding's result, or throws its error.
 * @template T
 * @param {T | number} result
 * @param {string} syscall
 * @param {string} [path]
 * @param {string} [dest]
 * @returns {T}
 */
function check(result, syscall, path, dest) {
  if (typeof result === "number" && result < 0) throw systemError(result, syscall, path, dest);
  return /** @type {T} */ (result);
}

/**
 * @param {string} code
 * @param {string} message
 * @param {ErrorConstructor} [Type]
 */
const codedError = (code, message, Type = Error) => Object.assign(new Type(message), { code });

/**
 * @param {string} name
 * @param {string} expected
 * @param {unknown} value
 */
function invalidType(name, expected, value) {
  const received = require("node:util").inspect(value, { depth: -1 });
  return codedError(
    "ERR_INVALID_ARG_TYPE",
    `The "${name}" argument must be ${expected}. Received ${received}`,
    TypeError,
  );
}

/**
 * @param {unknown} value
 * @param {string} name
 */
function checkFunction(value, name) {
  if (typeof value !== "function") throw invalidType(name, "of type function", value);
}

/**
 * C would read only as far as a NUL.
 * @param {unknown} value
 * @param {string} name
 */
function checkString(value, name) {
  if (typeof value !== "string") throw invalidType(name, "of type string", value);
  if (value.includes("\0"))
    throw codedError("ERR_INVALID_ARG_VALUE", `The argument '${name}' must be a string without null bytes`, TypeError);
  return value;
}

/** @param {AbortSignal} signal */
function abortError(signal) {
  return Object.assign(new Error("The operation was aborted", { cause: signal.reason }), {
    name: "AbortError",
    code: "ABORT_ERR",
  });
}

/** @param {string} name */
const notSupported = (name) =>
  codedError("ERR_NOT_SUPPORTED", `${name} is not supported: this node is QuickJS, with a part of Node's API`);

/**
 * Stands in for a function or class of Node's that is missing here.
 * @param {string} name
 */
function unsupported(name) {
  return function () {
    throw notSupported(name);
  };
}

module.exports = {
  errno,
  describe,
  systemError,
  terseError,
  check,
  codedError,
  invalidType,
  checkFunction,
  checkString,
  abortError,
  notSupported,
  unsupported,
};
