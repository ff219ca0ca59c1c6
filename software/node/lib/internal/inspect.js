// Node's own util.inspect. A file of its own, so that printing plain strings does not load it.
const native = require("./native");

/** @type {(prototype: object, value: (this: any, depth: number, options: object, inspect: Function) => string) => void} */
function showAs(prototype, value) {
  Object.defineProperty(prototype, Symbol.for("nodejs.util.inspect.custom"), {
    value,
    configurable: true,
    writable: true,
  });
}

// Only the engine knows how a promise stands.
showAs(Promise.prototype, function (depth, options, inspect) {
  const [state, result] = native.promiseState(this);
  if (depth < 0) return "[Promise]";
  const outcome = state > 0 ? inspect(result, { ...options, depth: depth - 1 }) : "<pending>";
  return `Promise { ${state === 2 ? "<rejected> " : ""}${outcome} }`;
});

// Looking at an iterator's items would use them up, and showing none would say that it is empty.
for (const iterator of [new Map().keys(), new Set().keys()])
  showAs(Object.getPrototypeOf(iterator), () => `[${Reflect.get(iterator, Symbol.toStringTag)}] { <items unknown> }`);

module.exports = require("node-inspect-extracted");
