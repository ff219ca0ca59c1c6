// Node's own modules, as programs see them: every one exists, and so does each of its functions.
// Those that this library lacks throw an error that names them.
const { unsupported } = require("./errors");

/** Written by the build: whether each module is in this library, and the names of Node's functions in it. */
const catalogue = require("./catalogue");

/** @type {(name: string) => any} */
let load;
/** @type {Map<string, any>} */
const completed = new Map();

/** @param {typeof load} loader */
function setLoader(loader) {
  load = loader;
}

/** @param {string} specifier */
const bare = (specifier) => (specifier.startsWith("node:") ? specifier.slice(5) : specifier);

/** @param {string} specifier */
const isBuiltin = (specifier) => Object.hasOwn(catalogue, bare(specifier));

/** @param {string} specifier */
function getBuiltinModule(specifier) {
  const name = bare(specifier);
  if (completed.has(name) || !isBuiltin(name)) return completed.get(name);
  const [present, functions] = catalogue[name];
  const exports = present ? load(name) : {};
  for (const key of functions.split(" ")) {
    if (key && !(key in exports)) exports[key] = unsupported(`${name}.${key}`);
  }
  completed.set(name, exports);
  return exports;
}

module.exports = { builtinModules: Object.keys(catalogue), setLoader, bare, isBuiltin, getBuiltinModule };
