// The first code to run. It loads the rest of this library from bytecode, a file at a time and
// only when asked. The build turns each `require` here into a call of `load`, with a name relative
// to the library's root.

/** @param {typeof import("./native")} native */
module.exports = function boot(native) {
  /** @type {Map<string, {exports: any}>} */
  const modules = new Map([["internal/native", { exports: native }]]);

  /** @param {string} name */
  function load(name) {
    let module = modules.get(name);
    if (!module) {
      modules.set(name, (module = { exports: {} }));
      try {
        native.runBytecode(`${native.prefix}/lib/node/${name}.jsc`)(module, load, module.exports);
      } catch (error) {
        // The caller may have been out of stack or memory, and the next one may not be.
        modules.delete(name);
        throw error;
      }
    }
    return module.exports;
  }

  load("internal/main")(load);
};
