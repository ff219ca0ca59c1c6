const { EventEmitter } = require("node:events");
const native = require("./internal/native");
const { check, checkFunction, checkString, invalidType, terseError, unsupported } = require("./internal/errors");
const { exit, reallyExit } = require("./internal/exit");
const { defineLazy } = require("./internal/lazy");
const { nextTick } = require("./internal/loop");
const { listen, signalNumber, signals } = require("./internal/signals");

/** The release whose API this library follows. */
const nodeVersion = "20.19.0";
const started = native.now();

const variables = Object.fromEntries(native.environ.map((entry) => entry.split(/=(.*)/s, 2)));

/** @param {[number, number]} [since] */
function hrtime(since = [0, 0]) {
  const nanoseconds = hrtime.bigint() - BigInt(since[0]) * 1000000000n - BigInt(since[1]);
  return [Number(nanoseconds / 1000000000n), Number(nanoseconds % 1000000000n)];
}
hrtime.bigint = () => BigInt(Math.round(native.now() * 1e6));

function memoryUsage() {
  const [heapTotal, heapUsed, arrayBuffers] = native.heapSize();
  return { rss: Math.max(native.rusage()[2], heapTotal), heapTotal, heapUsed, external: arrayBuffers, arrayBuffers };
}
memoryUsage.rss = () => memoryUsage().rss;

const process = Object.assign(new EventEmitter(), {
  [Symbol.toStringTag]: "process",
  title: "node",
  version: `v${nodeVersion}`,
  versions: { node: nodeVersion, quickjs: "2025.04.26" },
  release: { name: "node" },
  platform: "linux",
  arch: "wasm32",
  pid: native.getpid(),
  ppid: native.getppid(),
  argv0: native.argv[0],
  execPath: `${native.prefix}/bin/node`,
  exitCode: undefined,
  env: new Proxy(variables, { set: (target, name, value) => Reflect.set(target, name, String(value)) }),
  exit,
  reallyExit,
  hrtime,
  memoryUsage,
  getuid: native.getuid,
  geteuid: native.getuid,
  getgid: native.getgid,
  getegid: native.getgid,
  getBuiltinModule: require("./internal/builtins").getBuiltinModule,
  loadEnvFile: (/** @type {string | undefined} */ file) => require("./internal/dotenv").load(file),
  uptime: () => (native.now() - started) / 1000,
  cwd: () => check(native.getcwd(), "uv_cwd"),
  chdir: (/** @type {string} */ folder) => void check(native.chdir(checkString(folder, "directory")), "chdir", folder),
  abort: () => native.kill(native.getpid(), signals.SIGABRT),

  /** @type {(callback: Function, ...args: unknown[]) => void} */
  nextTick(callback, ...args) {
    checkFunction(callback, "callback");
    nextTick(() => callback(...args));
  },

  /** @type {(pid: number, signal?: string | number) => true} */
  kill(pid, signal = "SIGTERM") {
    if (!Number.isInteger(Number(pid ?? NaN))) throw invalidType("pid", "of type number", pid);
    const result = native.kill(pid, signalNumber(signal));
    if (result < 0) throw terseError(result, "kill");
    return true;
  },

  /** @param {number | string} [mask] */
  umask(mask) {
    const old = native.umask(typeof mask === "string" ? parseInt(mask, 8) : (mask ?? 0));
    if (mask === undefined) native.umask(old);
    return old;
  },

  cpuUsage(since = { user: 0, system: 0 }) {
    const [user, system] = native.rusage();
    return { user: user - since.user, system: system - since.system };
  },

  /** @type {(warning: string | Error, options?: string | {type?: string}) => void} */
  emitWarning(warning, options) {
    const name = (typeof options === "string" ? options : options?.type) ?? "Warning";
    const error = typeof warning === "string" ? Object.assign(new Error(warning), { name }) : warning;
    nextTick(() => {
      console.error(`(node:${native.getpid()}) ${error}`);
      process.emit("warning", error);
    });
  },
});

for (const name of ["binding", "dlopen", "getActiveResourcesInfo", "getgroups", "resourceUsage", "setgid", "setuid"]) {
  Object.assign(process, { [name]: unsupported(`process.${name}`) });
}

/** @param {number} fd */
function output(fd) {
  return native.isatty(fd)
    ? new (require("node:tty").WriteStream)(fd)
    : new (require("./internal/descriptor-streams").BlockingWriter)(fd);
}

defineLazy(process, {
  stdin: () =>
    native.isatty(0)
      ? new (require("node:tty").ReadStream)(0)
      : new (require("./internal/descriptor-streams").Reader)(0),
  stdout: () => output(1),
  stderr: () => output(2),
});

/** Stops catching each signal that has listeners. @type {Map<string, () => void>} */
const caught = new Map();

process.on("newListener", (name) => {
  if (!Object.hasOwn(signals, name) || caught.has(name)) return;
  caught.set(
    name,
    listen(signals[name], () => process.emit(name, name, signals[name])),
  );
});
process.on("removeListener", (name) => {
  if (process.listenerCount(name)) return;
  caught.get(name)?.();
  caught.delete(name);
});

module.exports = process;
