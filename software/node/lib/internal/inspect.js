// Node's own util.inspect. A file of its own, so that printing plain strings does not load it.
const native = require("./native");

// Only the engine knows how a promise stands.
Object.defineProperty(Promise.prototype, Symbol.for("nodejs.util.inspect.custom"), {
  configurable: true,
  writable: true,
  /** @type {(this: Promise<unknown>, depth: number, options: object, inspect: Function) => string} */
  value(depth, options, inspect) {
    const [state, result] = native.promiseState(this);
    if (depth < 0) return "[Promise]";
    const outcome = state > 0 ? inspect(result, { ...options, depth: depth - 1 }) : "<pending>";
    return `Promise { ${state === 2 ? "<rejected> " : ""}${outcome} }`;
  },
});

module.exports = require("node-inspect-extracted");
