const native = require("./internal/native");
const { encode, writeAll } = require("./internal/descriptor");

/** @typedef {{write(text: string): unknown, isTTY?: boolean}} Output */

/** @type {(output: Output, args: unknown[]) => string} */
function format(output, args) {
  const plain = args.every((arg) => typeof arg === "string" || (typeof arg === "number" && arg && !output.isTTY));
  if (plain && (args.length < 2 || !String(args[0]).includes("%"))) return args.join(" ");
  return require("node:util").formatWithOptions({ colors: Boolean(output.isTTY) && !process.env.NO_COLOR }, ...args);
}

/** Its methods are closures, since programs pass them around unbound. */
class Console {
  /**
   * @param {any} options a stream, or `{stdout, stderr}`
   * @param {Output} [errors]
   */
  constructor(options, errors) {
    const stdout = options.write ? options : options.stdout;
    const stderr = errors ?? options.stderr ?? stdout;
    let indent = "";
    /** @type {Map<string, number>} */
    const counts = new Map();
    /** @type {Map<string, number>} */
    const times = new Map();
    /** @type {(output: Output) => (...args: unknown[]) => void} */
    const printer =
      (output) =>
      (...args) => {
        const text = format(output, args);
        output.write(`${indent ? text.replace(/^/gm, indent) : text}\n`);
      };
    const [log, error] = [printer(stdout), printer(stderr)];

    this.log = this.info = this.debug = log;
    this.error = this.warn = error;
    this.dir = (/** @type {unknown} */ value, /** @type {object} */ how) =>
      log(require("node:util").inspect(value, how ?? {}));
    this.trace = (/** @type {unknown[]} */ ...args) =>
      error(String(new Error(format(stderr, args)).stack).replace("Error", "Trace"));
    this.assert = (/** @type {unknown} */ ok, /** @type {unknown[]} */ ...args) =>
      void (ok || error(`Assertion failed${args.length ? `: ${format(stderr, args)}` : ""}`));
    this.clear = () => void (stdout.isTTY && stdout.write("\x1b[1;1H\x1b[0J"));
    this.group = this.groupCollapsed = (/** @type {unknown[]} */ ...args) => {
      if (args.length) log(...args);
      indent += "  ";
    };
    this.groupEnd = () => void (indent = indent.slice(2));
    this.count = (label = "default") => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`);
    this.countReset = (label = "default") => void counts.delete(label);
    this.time = (label = "default") => void times.set(label, native.now());
    this.timeLog = this.timeEnd = (label = "default", /** @type {unknown[]} */ ...args) =>
      log("%s: %sms", label, +(native.now() - Number(times.get(label))).toFixed(3), ...args);
    this.table = (/** @type {unknown} */ data, /** @type {string[] | undefined} */ only) =>
      log(Object(data) === data ? require("./internal/table").drawTable(data, only) : data);
  }
}

/**
 * Writes straight to the descriptor, which spares most programs from loading streams, until the
 * program touches the stream: it may replace its `write`.
 * @param {"stdout" | "stderr"} name
 * @param {number} fd
 * @returns {Output}
 */
function standard(name, fd) {
  return {
    isTTY: native.isatty(fd) > 0,
    write: (text) =>
      Object.getOwnPropertyDescriptor(process, name)?.get ? writeAll(fd, encode(text)) : process[name].write(text),
  };
}

module.exports = Object.assign(new Console(standard("stdout", 1), standard("stderr", 2)), { Console });
