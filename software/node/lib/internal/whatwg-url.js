const Parsed = require("core-js-pure/actual/url");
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

module.exports = { URL, URLSearchParams: require("core-js-pure/actual/url-search-params") };
