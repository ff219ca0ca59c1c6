// The file operations, by their names without "Sync". fs derives its three styles from this table.
const { dirname, join, resolve } = require("node:path");
const native = require("./native");
const { present, toBuffer } = require("./bytes");
const descriptor = require("./descriptor");
const { check, checkString, codedError, errno, invalidType, systemError } = require("./errors");
const { constants } = require("./fs-constants");
const { Dirent, Stats } = require("./stats");

/** @typedef {import("node:fs").PathLike} Path */
/** @typedef {number | string | Date} Time */
/** @typedef {Record<string, any>} Options */

/** @param {unknown} path */
function toPath(path) {
  if (path instanceof Uint8Array) path = native.decodeUtf8(path);
  else if (typeof path === "object" && path && "href" in path)
    path = require("./file-url").fileURLToPath(String(path.href));
  return checkString(path, "path");
}

/** @param {unknown} fd */
function toFd(fd) {
  if (typeof fd !== "number") throw invalidType("fd", "of type number", fd);
  return fd;
}

/** @type {(options?: Options | string | null) => Options} */
const toOptions = (options) => (typeof options === "string" ? { encoding: options } : (options ?? {}));
/** @type {(mode: number | string) => number} */
const toMode = (mode) => (typeof mode === "string" ? parseInt(mode, 8) : mode);
/** @type {(time: Time) => number} */
const toSeconds = (time) => (time instanceof Date ? time.getTime() / 1000 : Number(time));

/** @param {string | number} flags */
function toFlags(flags) {
  if (typeof flags === "number") return flags;
  const { O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_SYNC, O_TRUNC, O_WRONLY } = constants;
  if (!/^(rs?|[wa]x?|as)\+?$/.test(flags))
    throw codedError("ERR_INVALID_ARG_VALUE", `The argument 'flags' is invalid. Received '${flags}'`, TypeError);
  const access = flags.includes("+") ? O_RDWR : flags[0] === "r" ? 0 : O_WRONLY;
  const creation = flags[0] === "r" ? 0 : O_CREAT | (flags[0] === "w" ? O_TRUNC : O_APPEND);
  return access | creation | (flags.includes("x") ? O_EXCL : 0) | (flags.includes("s") ? O_SYNC : 0);
}

/**
 * Calls a binding whose first argument is a path.
 * @param {keyof typeof native} name
 * @param {Path} path
 * @param {unknown[]} args
 */
function onPath(name, path, ...args) {
  const text = toPath(path);
  return check(/** @type {Function} */ (native[name])(text, ...args), name, text);
}

/** @type {(name: keyof typeof native, fd: number, ...args: unknown[]) => any} */
const onFd = (name, fd, ...args) => check(/** @type {Function} */ (native[name])(toFd(fd), ...args), name);

/** @type {(name: "rename" | "link" | "symlink") => (from: Path, to: Path) => void} */
const onTwoPaths = (name) => (from, to) =>
  void check(native[name](toPath(from), toPath(to)), name, toPath(from), toPath(to));

/**
 * @param {number[]} fields
 * @param {Options} [options]
 */
function toStats(fields, options) {
  const stats = /** @type {Stats & Options} */ (new Stats(fields));
  if (!options?.bigint) return stats;
  for (const [key, value] of Object.entries(stats)) {
    if (key.endsWith("Ms")) stats[key.replace("Ms", "Ns")] = BigInt(Math.round(value * 1e3)) * 1000n;
    if (typeof value === "number") stats[key] = BigInt(Math.floor(value));
  }
  return stats;
}

/** @type {(name: "stat" | "lstat") => (path: Path, options?: Options) => any} */
const statWith = (name) => (path, options) => {
  const fields = native[name](toPath(path));
  if (options?.throwIfNoEntry === false && (fields === errno.ENOENT || fields === errno.ENOTDIR)) return undefined;
  return toStats(check(fields, name, toPath(path)), options);
};

/**
 * Lends a descriptor for a path, or passes on one that is already open.
 * @template T
 * @param {any} file
 * @param {string | number} flags
 * @param {number | undefined} mode
 * @param {(fd: number) => T} use
 */
function withFile(file, flags, mode, use) {
  if (typeof (file?.fd ?? file) === "number") return use(file.fd ?? file);
  const fd = fs.open(file, flags, mode);
  try {
    return use(fd);
  } finally {
    native.close(fd);
  }
}

/**
 * The part of a buffer, and the place in the file, that the arguments of read or write mean.
 * @param {ArrayBufferView} buffer
 * @param {any[]} args
 * @returns {[Uint8Array, number]}
 */
function toRange(buffer, args) {
  const [offset, length, position] =
    typeof args[0] === "object" && args[0] ? [args[0].offset, args[0].length, args[0].position] : args;
  const start = offset ?? 0;
  const end = start + (length ?? buffer.byteLength - start);
  if (!(start >= 0 && start <= end && end <= buffer.byteLength))
    throw codedError("ERR_OUT_OF_RANGE", 'The value of "length" is out of range', RangeError);
  return [new Uint8Array(buffer.buffer, buffer.byteOffset + start, end - start), Number(position ?? -1)];
}

/**
 * @param {string} path
 * @param {number} mode
 * @returns {string | undefined} the first folder that was made
 */
function makeAll(path, mode) {
  const result = native.mkdir(path, mode);
  if (result === 0) return path;
  if (result === errno.ENOENT && dirname(path) !== path) {
    const first = makeAll(dirname(path), mode);
    const again = native.mkdir(path, mode);
    if (again !== errno.EEXIST) check(again, "mkdir", path);
    return first ?? path;
  }
  if (!fs.stat(path, { throwIfNoEntry: false })?.isDirectory()) check(result, "mkdir", path);
  return undefined;
}

/** @param {string} folder */
function entriesOf(folder) {
  const entries = /** @type {[string, number][]} */ (onPath("scandir", folder));
  return entries.sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, type]) => new Dirent(name, type, folder));
}

/**
 * @param {string} from
 * @param {string} to
 * @param {Options} options
 * @returns {Generator<unknown, void>}
 */
function* copyTree(from, to, options) {
  if (options.filter && !(yield options.filter(from, to))) return;
  const source = (options.dereference ? fs.stat : fs.lstat)(from);
  if (source.isDirectory()) {
    if (!options.recursive)
      throw codedError("ERR_FS_EISDIR", `Recursive option is required to copy a directory: ${from}`);
    const made = makeAll(to, 0o700);
    for (const { name } of entriesOf(from)) yield* copyTree(join(from, name), join(to, name), options);
    if (made) fs.chmod(to, source.mode);
    return;
  }
  if (options.force === false && native.access(to, 0) === 0) {
    if (options.errorOnExist) throw codedError("ERR_FS_CP_EEXIST", `Target already exists: ${to}`);
    return;
  }
  if (source.isSymbolicLink()) {
    const target = fs.readlink(from);
    native.unlink(to);
    return fs.symlink(options.verbatimSymlinks ? target : resolve(dirname(from), target), to);
  }
  fs.copyFile(from, to);
  if (options.preserveTimestamps) fs.utimes(to, source.atime, source.mtime);
}

/**
 * Copies as `cp` does. It yields each answer of the filter, which may be a promise, and needs its value back.
 * @type {(from: Path, to: Path, options?: Options) => Generator<unknown, void>}
 */
function copying(from, to, options = {}) {
  const [source, target] = [resolve(toPath(from)), resolve(toPath(to))];
  if (`${target}/`.startsWith(`${source}/`))
    throw codedError("ERR_FS_CP_EINVAL", `Cannot copy ${source} into itself, ${target}`);
  makeAll(dirname(target), 0o777);
  return copyTree(toPath(from), toPath(to), options);
}

const fs = {
  /** @type {(path: Path, flags?: string | number, mode?: number | string) => number} */
  open: (path, flags, mode) => onPath("open", path, toFlags(flags ?? "r"), toMode(mode ?? 0o666)),
  /** @type {(fd: number) => void} */
  close: (fd) => void onFd("close", fd),
  /** @type {(fd: number, buffer: ArrayBufferView, ...range: any[]) => number} */
  read: (fd, buffer, ...range) => onFd("read", fd, ...toRange(buffer, range)),
  /** @type {(fd: number, data: ArrayBufferView | string, ...rest: any[]) => number} */
  write: (fd, data, ...rest) =>
    onFd("write", fd, ...(typeof data === "string" ? [toBuffer(data, rest[1]), rest[0] ?? -1] : toRange(data, rest))),
  /** @type {(fd: number, buffers: Uint8Array[], position?: number) => number} */
  writev: (fd, buffers, position) => onFd("write", fd, Buffer.concat(buffers), position ?? -1),
  /** @type {(fd: number) => void} */
  fsync: (fd) => void onFd("fsync", fd),
  /** @type {(fd: number) => void} */
  fdatasync: (fd) => fs.fsync(fd),
  /** @type {(fd: number, length?: number) => void} */
  ftruncate: (fd, length) => void onFd("ftruncate", fd, length ?? 0),
  /** @type {(path: Path, length?: number) => void} */
  truncate: (path, length) => withFile(path, "r+", 0, (fd) => fs.ftruncate(fd, length)),
  /** @type {(path: Path, mode?: number) => void} */
  access: (path, mode) => void onPath("access", path, mode ?? 0),
  /** @type {(path: Path, mode: number | string) => void} */
  chmod: (path, mode) => void onPath("chmod", path, toMode(mode)),
  /** @type {(fd: number, mode: number | string) => void} */
  fchmod: (fd, mode) => void onFd("fchmod", fd, toMode(mode)),
  /** @type {(path: Path, uid: number, gid: number) => void} */
  chown: (path, uid, gid) => void onPath("chown", path, uid, gid),
  /** @type {(path: Path, uid: number, gid: number) => void} */
  lchown: (path, uid, gid) => void onPath("lchown", path, uid, gid),
  /** @type {(fd: number, uid: number, gid: number) => void} */
  fchown: (fd, uid, gid) => void onFd("fchown", fd, uid, gid),
  /** @type {(path: Path, accessed: Time, modified: Time) => void} */
  utimes: (path, accessed, modified) => void onPath("utime", path, toSeconds(accessed), toSeconds(modified)),
  /** @type {(path: Path, accessed: Time, modified: Time) => void} */
  lutimes: (path, accessed, modified) => void onPath("lutime", path, toSeconds(accessed), toSeconds(modified)),
  /** @type {(fd: number, accessed: Time, modified: Time) => void} */
  futimes: (fd, accessed, modified) => void onFd("futime", fd, toSeconds(accessed), toSeconds(modified)),
  stat: statWith("stat"),
  lstat: statWith("lstat"),
  /** @type {(fd: number, options?: Options) => Stats} */
  fstat: (fd, options) => toStats(onFd("fstat", fd), options),
  /** @type {(path: Path) => string} */
  readlink: (path) => onPath("readlink", path),
  /** @type {(path: Path) => string} */
  realpath: (path) => onPath("realpath", toPath(path) || "."),
  rename: onTwoPaths("rename"),
  link: onTwoPaths("link"),
  symlink: onTwoPaths("symlink"),
  /** @type {(path: Path) => void} */
  unlink: (path) => void onPath("unlink", path),
  /** @type {(path: Path, options?: Options) => void} */
  rmdir: (path, options) => (options?.recursive ? fs.rm(path, options) : void onPath("rmdir", path)),

  /** @type {(path: Path, options?: Options | number) => string | undefined} */
  mkdir(path, options) {
    const { recursive = false, mode = 0o777 } =
      typeof options === "object" && options ? options : { mode: options ?? undefined };
    if (!recursive) return void onPath("mkdir", path, toMode(mode));
    const first = makeAll(toPath(path), toMode(mode));
    return first && resolve(first);
  },

  /** @param {Path} prefix */
  mkdtemp(prefix) {
    const path =
      toPath(prefix) + require("node:crypto").randomBytes(6).toString("base64").replace(/\W/g, "0").slice(0, 6);
    check(native.mkdir(path, 0o700), "mkdtemp", `${toPath(prefix)}XXXXXX`);
    return path;
  },

  /** @type {(path: Path, options?: Options | string) => any[]} */
  readdir(path, options) {
    const { recursive, withFileTypes, encoding } = toOptions(options);
    const found = entriesOf(toPath(path)).map((entry) => ({ entry, name: entry.name }));
    for (const { entry, name } of recursive ? found : []) {
      if (entry.isDirectory())
        for (const inner of entriesOf(join(entry.parentPath, entry.name)))
          found.push({ entry: inner, name: `${name}/${inner.name}` });
    }
    return found.map(({ entry, name }) => (withFileTypes ? entry : encoding === "buffer" ? Buffer.from(name) : name));
  },

  /** @type {(path: Path, options?: Options) => object} */
  opendir(path, options) {
    const entries = fs.readdir(path, { ...options, withFileTypes: true }).values();
    const readSync = () => entries.next().value ?? null;
    return {
      path: toPath(path),
      readSync,
      closeSync() {},
      read: async () => readSync(),
      async close() {},
      async *[Symbol.asyncIterator]() {
        yield* entries;
      },
    };
  },

  /** @type {(file: Path | number, options?: Options | string) => any} */
  readFile(file, options) {
    const { encoding, flag = "r" } = toOptions(options);
    return present(withFile(file, flag, undefined, descriptor.readAll), encoding);
  },

  /** @type {(file: Path | number, data: unknown, options?: Options | string) => void} */
  writeFile(file, data, options) {
    const { encoding, flag = "w", mode, flush } = toOptions(options);
    const bytes = toBuffer(data, encoding);
    withFile(file, flag, mode, (fd) => {
      check(descriptor.writeAll(fd, bytes), "write");
      if (flush) fs.fsync(fd);
    });
  },

  /** @type {(file: Path | number, data: unknown, options?: Options | string) => void} */
  appendFile: (file, data, options) => fs.writeFile(file, data, { flag: "a", ...toOptions(options) }),

  /** @type {(from: Path, to: Path, flags?: number) => void} */
  copyFile(from, to, flags = 0) {
    const { O_CREAT, O_EXCL, O_WRONLY, COPYFILE_EXCL } = constants;
    try {
      withFile(from, "r", 0, (source) => {
        const { mode, ino } = fs.fstat(source);
        // Opened without O_TRUNC, since the two paths may name one file.
        withFile(to, O_WRONLY | O_CREAT | (flags & COPYFILE_EXCL ? O_EXCL : 0), mode, (target) => {
          if (fs.fstat(target).ino === ino) return;
          let bytes = check(descriptor.readSome(source), "read");
          fs.ftruncate(target);
          for (; bytes.length; bytes = check(descriptor.readSome(source), "read"))
            check(descriptor.writeAll(target, bytes), "write");
          fs.fchmod(target, mode);
        });
      });
    } catch (error) {
      const { errno: cause } = /** @type {NodeJS.ErrnoException} */ (error);
      throw cause ? systemError(cause, "copyfile", toPath(from), toPath(to)) : error;
    }
  },

  /** @type {(from: Path, to: Path, options?: Options) => void} */
  cp(from, to, options) {
    const walk = copying(from, to, options);
    for (let step = walk.next(); !step.done;) step = walk.next(step.value);
  },

  /** @type {(path: Path, options?: Options) => void} */
  rm(path, { force = false, recursive = false } = {}) {
    const stats = fs.lstat(path, { throwIfNoEntry: !force });
    if (!stats?.isDirectory()) return stats && fs.unlink(path);
    if (!recursive)
      throw codedError("ERR_FS_EISDIR", `Path is a directory: rm returned EISDIR (is a directory) ${path}`);
    for (const { name } of entriesOf(toPath(path))) fs.rm(`${toPath(path)}/${name}`, { force, recursive });
    fs.rmdir(path);
  },
};

module.exports = { operations: fs, copying, toOptions, toPath };
