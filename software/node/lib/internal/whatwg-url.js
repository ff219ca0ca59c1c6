const Parsed = require("core-js-pure/actual/url");
const URLSearchParams = require("core-js-pure/actual/url-search-params");
const { codedError } = require("./errors");

/** Gives the parser's errors Node's code. */
class URL extends Parsed {
  /**
   * @param {unknown} input
   * @param {unknown} [base]
   */
  constructor(input, base) {
    try {
      super(input, base);
    } catch {
      throw Object.assign(codedError("ERR_INVALID_URL", "Invalid URL", TypeError), { input: String(input) });
    }
  }
}

const shown = Symbol.for("nodejs.util.inspect.custom");
const parts = "href origin protocol username password host hostname port pathname search searchParams hash";

/** @typedef {(this: any, depth: number, options: object, inspect: Function) => string} Show */

/** @type {Show} */
Parsed.prototype[shown] = function (_depth, options, inspect) {
  return `URL ${inspect(Object.fromEntries(parts.split(" ").map((part) => [part, this[part]])), options)}`;
};

/** @type {Show} */
URLSearchParams.prototype[shown] = function (_depth, options, inspect) {
  const pairs = [...this].map(([name, value]) => `${inspect(name, options)} => ${inspect(value, options)}`);
  return pairs.length ? `URLSearchParams { ${pairs.join(", ")} }` : "URLSearchParams {}";
};

module.exports = { URL, URLSearchParams };
