const { abortError } = require("../internal/errors");
const readline = require("../readline");

class Interface extends readline.Interface {
  /** @type {(query: string, options?: {signal?: AbortSignal}) => Promise<string>} */
  question = (query, { signal } = {}) =>
    new Promise((resolve, reject) => {
      if (signal?.aborted) throw abortError(signal);
      signal?.addEventListener("abort", () => reject(abortError(signal)));
      readline.Interface.prototype.question.call(this, query, { signal }, resolve);
    });
}

module.exports = { Interface, createInterface: (/** @type {unknown} */ options) => new Interface(options) };
