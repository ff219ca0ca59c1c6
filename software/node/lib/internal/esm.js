// ES modules. QuickJS links and runs them; these hooks find them. A module's name is its real path,
// escaped, and any query, or "node:" and the name of one of Node's own.
const path = require("node:path");
const native = require("./native");
const { bare, getBuiltinModule, isBuiltin } = require("./builtins");
const { isEsm, loadFile, withoutAttributes } = require("./commonjs");
const { codedError } = require("./errors");
const { rejections } = require("./loop");
const { readText, resolveFile } = require("./resolve");

/** The exports of each facade that is linked and has not run. @type {Map<string, string[]>} */
const facades = new Map();

/** A module's name is a URL's path, with only what would be misread in one escaped. @param {string} file */
const nameOf = (file) => file.replace(/[%?#]/g, encodeURIComponent);

/** @param {string} name */
const queryOf = (name) => /[?#].*/s.exec(name.slice(1))?.[0] ?? "";

/** @param {string} name */
const fileOf = (name) =>
  name.slice(0, name.length - queryOf(name).length).replace(/(%[\da-f]{2})+/gi, decodeURIComponent);

/** See checkSyntax. */
let checking = false;
const parsed = Symbol("parsed");

/**
 * @param {string} specifier
 * @param {string} parent
 */
function resolve(specifier, parent) {
  if (checking) throw parsed;
  if (isBuiltin(specifier)) return `node:${bare(specifier)}`;
  if (specifier.startsWith("node:"))
    throw codedError("ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${specifier}`);
  // QuickJS does not know which file made a `new Function`. It is most often the program's own.
  if (parent === "<input>" && process.argv[1]) parent = nameOf(String(native.realpath(process.argv[1])));
  const file = specifier.startsWith("file:") ? require("node:url").fileURLToPath(specifier) : fileOf(specifier);
  return nameOf(resolveFile(file, path.resolve(fileOf(parent)), "import")) + queryOf(specifier);
}

/**
 * The names that a CommonJS file exports, found as Node finds them: without running it.
 * @param {string} file
 * @param {Set<string>} seen
 * @returns {string[]}
 */
function exportNames(file, seen) {
  if (seen.has(file) || /\.(json|jsc)$/.test(file)) return [];
  const { exports, reexports } = require("./commonjs-lexer").parse(readText(file));
  seen.add(file);
  return [
    ...exports,
    ...reexports.flatMap((each) => (isBuiltin(each) ? [] : exportNames(resolveFile(each, file, "require"), seen))),
  ];
}

/** @param {string} name */
function load(name) {
  const file = fileOf(name);
  if (file.endsWith(".mjsc")) return null;
  const builtin = getBuiltinModule(name);
  if (!builtin && isEsm(file)) return withoutAttributes(readText(file));
  const names = [...new Set(["default", ...(builtin ? Object.keys(builtin) : exportNames(file, new Set()))])];
  facades.set(name, names);
  return names;
}

/** @param {string} name */
function evaluate(name) {
  const exports = getBuiltinModule(name) ?? loadFile(fileOf(name));
  const names = facades.get(name) ?? [];
  facades.delete(name);
  return names.flatMap((key) => [key, key === "default" ? exports : exports?.[key]]);
}

/**
 * @param {string} name
 * @param {object} meta
 */
function describe(name, meta) {
  const filename = path.resolve(fileOf(name));
  const toUrl = (/** @type {string} */ module) =>
    isBuiltin(module) ? module : require("./file-url").toHref(fileOf(module)) + queryOf(module);
  Object.assign(meta, {
    dirname: path.dirname(filename),
    filename,
    resolve: (/** @type {string} */ specifier) =>
      toUrl(specifier[0] === "." ? path.join(nameOf(filename), "..", specifier) : resolve(specifier, name)),
    url: toUrl(name),
  });
}

/**
 * Runs a program. Node does so in a promise job, which decides the order of its first ticks.
 * @param {string} source
 * @param {string} name
 * @param {() => void} [then]
 */
function runMain(source, name, then = () => {}) {
  let settled = false;
  process.on("exit", () => {
    // Node's code for a top-level await that nothing is left to settle.
    if (!settled && !require("./loop").alive()) process.exitCode ??= 13;
  });
  native.enqueueJob(() => {
    native.runModule(withoutAttributes(source), name).then(
      () => {
        settled = true;
        process.nextTick(then);
      },
      (error) => {
        // QuickJS also rejects a promise of its own for each module that the error passed through.
        forget(error);
        require("./exit").uncaught(error, "uncaughtException");
      },
    );
  });
}

/** @param {string} filename */
const runFile = (filename) => runMain(`import ${JSON.stringify(nameOf(filename))}`, "[main]");

/**
 * Runs modules one after another.
 * @param {string[]} specifiers
 * @param {() => void} then
 */
function importAll(specifiers, then) {
  runMain(specifiers.map((each) => `await import(${JSON.stringify(each)});`).join(""), "[import]", then);
}

/**
 * QuickJS looks for a module's imports as soon as it has parsed it. Stopping it at the first runs nothing.
 * @param {string} source
 * @param {string} name
 */
function checkSyntax(source, name) {
  checking = true;
  try {
    native.runModule(`${withoutAttributes(source)}\n;import "node:path";`, name);
  } catch (error) {
    if (error !== parsed) throw error;
  } finally {
    checking = false;
  }
}

/** @param {unknown} error */
function forget(error) {
  for (const [promise, reason] of rejections) if (reason === error) rejections.delete(promise);
}

/**
 * `require` of an ES module, which must not wait.
 * @param {string} filename
 */
function importNow(filename) {
  const source = `import * as namespace from ${JSON.stringify(nameOf(filename))}; throw { namespace };`;
  // A module's only way to hand a value to the code that runs it is to throw it.
  const [state, result] = native.promiseState(native.runModule(source, "[require]"));
  if (state === 0)
    throw codedError("ERR_REQUIRE_ASYNC_MODULE", `require() cannot load ${filename}, which has a top-level await`);
  forget(result);
  const { namespace } = Object(result);
  if (!namespace) throw result;
  return namespace;
}

module.exports = { resolve, load, evaluate, describe, runMain, runFile, importAll, checkSyntax, importNow };
