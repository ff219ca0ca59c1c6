const readline = require("../readline");

class Interface extends readline.Interface {
  /** @param {string} query */
  question = (query) => new Promise((resolve) => readline.Interface.prototype.question.call(this, query, resolve));
}

module.exports = { Interface, createInterface: (/** @type {unknown} */ options) => new Interface(options) };
