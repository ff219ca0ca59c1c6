// The kernel has no inotify, so watchers compare what they see with what they saw.
const { EventEmitter } = require("node:events");
const { basename } = require("node:path");
const native = require("./native");
const { operations: fs, toOptions, toPath } = require("./fs-sync");
const { passengers } = require("./loop");
const { Stats } = require("./stats");

/**
 * A watcher that is not persistent looks only when the process is awake for some other reason, so
 * that it does not keep an idle VM from sleeping.
 */
class Watcher extends EventEmitter {
  #look;
  #interval;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /**
   * @param {() => void} look
   * @param {{interval?: number, persistent?: boolean, signal?: AbortSignal}} options
   */
  constructor(look, { interval = 250, persistent = true, signal }) {
    super();
    let due = native.now() + interval;
    this.#interval = interval;
    this.#look = () => {
      if (native.now() < due) return;
      due = native.now() + interval / 2;
      look();
    };
    passengers.add(this.#look);
    if (persistent) this.ref();
    signal?.addEventListener("abort", () => this.close());
  }

  ref() {
    if (passengers.has(this.#look)) this.#timer ??= setInterval(this.#look, this.#interval);
    return this;
  }

  unref() {
    this.#timer = void clearInterval(this.#timer);
    return this;
  }

  close() {
    if (passengers.delete(this.unref().#look)) process.nextTick(() => this.emit("close"));
  }
}

/** @param {string} path */
function statusOf(path) {
  const fields = native.stat(path);
  return new Stats(typeof fields === "number" ? Array(13).fill(0) : fields);
}

/** @param {Stats} stats */
const version = ({ ino, size, mtimeMs, ctimeMs }) => `${ino} ${size} ${mtimeMs} ${ctimeMs}`;

/**
 * @param {string} path
 * @param {boolean} recursive
 * @returns {Map<string, string>} each file's version, by name
 */
function survey(path, recursive) {
  const stats = statusOf(path);
  if (!stats.isDirectory()) return new Map(stats.ino ? [[basename(path), version(stats)]] : []);
  return new Map(fs.readdir(path, { recursive }).map((name) => [name, version(statusOf(`${path}/${name}`))]));
}

/** @type {(file: import("node:fs").PathLike, ...rest: any[]) => Watcher} */
function watch(file, ...rest) {
  const listener = typeof rest.at(-1) === "function" ? rest.pop() : () => {};
  const [path, options] = [toPath(file), toOptions(rest[0])];
  fs.stat(path);
  let seen = survey(path, options.recursive);
  const watcher = new Watcher(() => {
    const before = seen;
    seen = survey(path, options.recursive);
    for (const name of new Set([...before.keys(), ...seen.keys()])) {
      if (before.get(name) !== seen.get(name))
        watcher.emit("change", before.has(name) && seen.has(name) ? "change" : "rename", name);
    }
  }, options);
  return watcher.on("change", listener);
}

/** @type {Map<string, Watcher>} */
const watchedFiles = new Map();

/** @type {(file: import("node:fs").PathLike, ...rest: any[]) => Watcher} */
function watchFile(file, ...rest) {
  const [path, listener] = [toPath(file), rest.pop()];
  let seen = statusOf(path);
  const look = () => {
    const before = seen;
    seen = statusOf(path);
    if (version(seen) !== version(before)) watcher.emit("change", seen, before);
  };
  const watcher = watchedFiles.get(path) ?? new Watcher(look, { interval: 5007, ...rest[0] });
  watchedFiles.set(path, watcher);
  return watcher.on("change", listener);
}

/** @type {(file: import("node:fs").PathLike, listener?: () => void) => void} */
function unwatchFile(file, listener) {
  const watcher = watchedFiles.get(toPath(file));
  if (!watcher || (listener && watcher.off("change", listener).listenerCount("change"))) return;
  watcher.close();
  watchedFiles.delete(toPath(file));
}

module.exports = { watch, watchFile, unwatchFile };
