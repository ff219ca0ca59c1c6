const { checkFunction, codedError, describe } = require("./internal/errors");
const { defineLazy } = require("./internal/lazy");

const inspector = () => require("./internal/inspect");

/** @type {(...args: [unknown, any?]) => string} */
const inspect = (...args) => inspector().inspect(...args);
defineLazy(inspect, {
  custom: () => Symbol.for("nodejs.util.inspect.custom"),
  ...Object.fromEntries(
    ["colors", "styles", "defaultOptions"].map((name) => [name, () => Reflect.get(inspector().inspect, name)]),
  ),
});

const custom = Symbol.for("nodejs.util.promisify.custom");

/** @param {any} original */
function promisify(original) {
  checkFunction(original, "original");
  /** @type {(this: unknown, ...args: unknown[]) => Promise<unknown>} */
  const promised = function (...args) {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (/** @type {unknown} */ error, /** @type {unknown} */ value) =>
        error ? reject(error) : resolve(value),
      );
    });
  };
  return original[custom] ?? promised;
}
promisify.custom = custom;

/** @param {string} section */
function debuglog(section) {
  const enabled = (process.env.NODE_DEBUG ?? "").toUpperCase().split(",").includes(section.toUpperCase());
  const log = (/** @type {unknown[]} */ ...args) =>
    void (enabled && console.error(`${section.toUpperCase()} ${process.pid}: ${util.format(...args)}`));
  return Object.assign(log, { enabled });
}

/** @type {(styles: string | string[], text: string, options?: {validateStream?: boolean, stream?: any}) => string} */
function styleText(styles, text, { validateStream = true, stream = process.stdout } = {}) {
  const codes = [styles].flat().map((style) => {
    const pair = Reflect.get(inspector().inspect.colors, style);
    if (pair) return pair;
    throw codedError("ERR_INVALID_ARG_VALUE", `The argument 'format' must be a style. Received '${style}'`, TypeError);
  });
  if (validateStream && !stream.hasColors?.()) return text;
  return codes.reduceRight((inner, [on, off]) => `\x1b[${on}m${inner}\x1b[${off}m`, text);
}

const util = {
  inspect,
  styleText,
  parseEnv: (/** @type {string} */ text) => require("./internal/dotenv").parse(text),
  promisify,
  debuglog,
  debug: debuglog,
  format: (/** @type {any[]} */ ...args) => inspector().format(...args),
  formatWithOptions: (/** @type {any} */ options, /** @type {any[]} */ ...args) =>
    inspector().formatWithOptions(options, ...args),
  stripVTControlCharacters: (/** @type {string} */ text) => inspector().stripVTControlCharacters(text),
  /** @type {(a: unknown, b: unknown) => boolean} */
  isDeepStrictEqual: (a, b) => require("./internal/assert").isDeepStrictEqual(a, b),
  parseArgs: (/** @type {unknown} */ config) => require("./internal/parse-args").parseArgs(config),
  getSystemErrorName: (/** @type {number} */ errno) => describe(errno)[0],
  toUSVString: (/** @type {unknown} */ text) => String(text).toWellFormed(),
  isArray: Array.isArray,
  _extend: Object.assign,

  /** @type {(child: Function, parent: Function) => void} */
  inherits(child, parent) {
    Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
    Object.setPrototypeOf(child.prototype, parent.prototype);
  },

  /** @type {(original: (...args: unknown[]) => Promise<unknown>) => (...args: any[]) => void} */
  callbackify: (original) =>
    /** @this {unknown} */
    function (...args) {
      const callback = args.pop();
      original.apply(this, args).then(
        (value) => process.nextTick(callback, null, value),
        (error) => process.nextTick(callback, error),
      );
    },

  /** @type {(original: Function, message: string) => Function} */
  deprecate(original, message) {
    let warned = false;
    /** @type {(this: unknown, ...args: unknown[]) => unknown} */
    return function (...args) {
      if (!warned) process.emitWarning(message, "DeprecationWarning");
      warned = true;
      return new.target ? Reflect.construct(original, args) : original.apply(this, args);
    };
  },
};

module.exports = defineLazy(util, {
  types: () => require("node:util/types"),
  TextEncoder: () => TextEncoder,
  TextDecoder: () => TextDecoder,
});
