// Scripts run in the one context that there is.
const native = require("./internal/native");
const { unsupported } = require("./internal/errors");

/** @typedef {string | {filename?: string}} Options */

/** @type {(source: string, options?: Options) => any} */
function runInThisContext(source, options) {
  return native.runScript(
    source,
    (typeof options === "string" ? options : options?.filename) ?? "evalmachine.<anonymous>",
  );
}

class Script {
  runInContext = unsupported("vm.Script.runInContext");
  runInNewContext = unsupported("vm.Script.runInNewContext");

  /**
   * @param {string} source
   * @param {Options} [options]
   */
  constructor(source, options) {
    this.runInThisContext = () => runInThisContext(source, options);
  }
}

module.exports = {
  Script,
  runInThisContext,
  /** @type {(body: string, parameters?: string[], options?: Options) => Function} */
  compileFunction: (body, parameters = [], options = {}) =>
    runInThisContext(`(function (${parameters}) {${body}\n})`, options),
};
