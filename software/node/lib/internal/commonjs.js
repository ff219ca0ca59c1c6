// CommonJS modules, and the start of every program.
const path = require("node:path");
const native = require("./native");
const { builtinModules, getBuiltinModule, isBuiltin } = require("./builtins");
const { checkString, codedError } = require("./errors");
const { defineLazy } = require("./lazy");
const { formatOf, readJson, readText, resolveFile, searchPaths } = require("./resolve");

/** @type {Module | undefined} */
let mainModule;

/** QuickJS cannot parse `with { type: "json" }`, and a file's name says as much. */
const jsonAttribute = /^(\s*(?:import|export)\b[^;"'`]*["'][^"'\n]+["']\s*)(?:with|assert)\s*\{[^}]*\}/gm;
const dynamicJsonAttribute = /(\bimport\([^(),]+),\s*\{\s*(?:with|assert)\s*:\s*\{[^}]*\}\s*\}/g;

/** @param {string} source */
function withoutAttributes(source) {
  return source.includes(".json") ? source.replace(jsonAttribute, "$1").replace(dynamicJsonAttribute, "$1") : source;
}

/**
 * @param {string} source
 * @param {string} filename
 * @returns {Function}
 */
function compile(source, filename) {
  return native.runScript(
    `(function (exports, require, module, __filename, __dirname) {${withoutAttributes(source).replace(/^#!/, "//")}\n})`,
    filename,
  );
}

/**
 * Source of no declared type is an ES module if it has a module's syntax and is not valid CommonJS.
 * @param {string} source
 * @param {string} filename
 */
function hasModuleSyntax(source, filename) {
  if (!/\b(import|export|await)\b/.test(source)) return false;
  try {
    compile(source, filename);
    return false;
  } catch {
    return true;
  }
}

/** @param {string} filename */
function isEsm(filename) {
  const format = formatOf(filename);
  return format ? format === "module" : hasModuleSyntax(readText(filename), filename);
}

class Module {
  /** @type {Record<string, Module>} */
  static _cache = Object.create(null);
  /** @type {Record<string, (module: Module, filename: string) => void>} */
  static _extensions = {
    ".js"(module, filename) {
      if (isEsm(filename)) module.exports = require("./esm").importNow(filename);
      else module._compile(readText(filename), filename);
    },
    ".json"(module, filename) {
      module.exports = readJson(filename);
    },
    ".jsc"(module, filename) {
      native.runBytecode(filename)(module, requireFor(module), module.exports);
    },
  };
  static _nodeModulePaths = searchPaths;
  static builtinModules = builtinModules;
  static isBuiltin = isBuiltin;
  static Module = Module;

  /** @param {string | URL} filename */
  static createRequire = (filename) => {
    const file = String(filename).startsWith("file:") ? require("node:url").fileURLToPath(filename) : String(filename);
    return requireFor(new Module(file.endsWith("/") ? `${file}noop.js` : file));
  };

  /**
   * @param {string} [id]
   * @param {Module} [parent]
   */
  constructor(id = "", parent = undefined) {
    this.id = id;
    this.path = path.dirname(id);
    /** @type {any} */
    this.exports = {};
    this.filename = id;
    this.loaded = false;
    /** @type {Module[]} */
    this.children = [];
    this.paths = path.isAbsolute(id) ? searchPaths(this.path) : [];
    Object.defineProperty(this, "parent", { value: parent ?? null, writable: true });
    parent?.children.push(this);
  }

  /** @param {string} specifier */
  require(specifier) {
    checkString(specifier, "id");
    if (isBuiltin(specifier)) return getBuiltinModule(specifier);
    if (specifier.startsWith("node:"))
      throw codedError("ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${specifier}`);
    return loadFile(resolveFile(specifier, this.filename, "require"), this);
  }

  /** @param {string} filename */
  load(filename) {
    Module._cache[filename] = this;
    try {
      (Module._extensions[path.extname(filename)] ?? Module._extensions[".js"])(this, filename);
      this.loaded = true;
    } finally {
      if (!this.loaded) delete Module._cache[filename];
    }
    return this.exports;
  }

  /**
   * @param {string} source
   * @param {string} filename
   */
  _compile(source, filename) {
    return compile(source, filename).call(
      this.exports,
      this.exports,
      requireFor(this),
      this,
      filename,
      path.dirname(filename),
    );
  }
}

/**
 * @param {string} filename
 * @param {Module} [parent]
 */
function loadFile(filename, parent) {
  return filename in Module._cache ? Module._cache[filename].exports : new Module(filename, parent).load(filename);
}

/** @param {Module} module */
function requireFor(module) {
  /**
   * @param {string} specifier
   * @param {{paths?: string[]}} [options]
   */
  function resolve(specifier, { paths = [] } = {}) {
    if (isBuiltin(specifier)) return specifier;
    for (const [i, folder] of paths.entries()) {
      try {
        return resolveFile(specifier, path.resolve(folder, "noop.js"), "require");
      } catch (error) {
        if (i === paths.length - 1) throw error;
      }
    }
    return resolveFile(specifier, module.filename, "require");
  }
  resolve.paths = () => module.paths;
  const require = (/** @type {string} */ specifier) => module.require(specifier);
  return Object.assign(require, { resolve, main: mainModule, cache: Module._cache, extensions: Module._extensions });
}

/**
 * @param {string} source
 * @param {string} name
 * @param {string} [format]
 */
function checkSyntax(source, name, format) {
  if (format ? format === "module" : hasModuleSyntax(source, name)) require("./esm").checkSyntax(source, name);
  else compile(source, name);
}

/**
 * Runs the file that the command line names.
 * @param {string} file
 * @param {{check: boolean}} options
 */
function runFile(file, { check }) {
  const filename = resolveFile(file, file, "require");
  if (check) return checkSyntax(readText(filename), filename, formatOf(filename));
  if (isEsm(filename)) return require("./esm").runFile(filename);
  mainModule = Object.assign(new Module(filename), { id: "." });
  mainModule.load(filename);
}

/**
 * Source that is in no file has a module's variables, and Node's modules, as globals.
 * @param {string} name
 */
function exposeGlobals(name) {
  const module = new Module(path.resolve(name));
  Object.assign(globalThis, {
    module,
    exports: module.exports,
    require: requireFor(module),
    __filename: name,
    __dirname: ".",
  });
  const names = builtinModules.filter((each) => each === "crypto" || !(each.includes("/") || each in globalThis));
  defineLazy(globalThis, Object.fromEntries(names.map((each) => [each, () => getBuiltinModule(each)])), false);
}

/**
 * Runs the source of `-e`, `-p` or standard input.
 * @param {string} source
 * @param {string} name
 * @param {{print: boolean, type?: string}} options
 */
function runSource(source, name, { print, type }) {
  if (type ? type === "module" : !print && hasModuleSyntax(source, name)) return require("./esm").runMain(source, name);
  exposeGlobals(name);
  const value = native.runScript(withoutAttributes(source), name);
  if (print) console.log(value);
}

module.exports = { Module, isEsm, withoutAttributes, loadFile, checkSyntax, runFile, runSource, exposeGlobals };
