// Finds the file that a specifier names, by Node's rules for `require` and for `import`.
const path = require("node:path");
const native = require("./native");
const { readFile } = require("./descriptor");
const { codedError } = require("./errors");

/** @typedef {{name?: string, type?: string, main?: string, exports?: any, imports?: any}} Manifest */
/** @typedef {"require" | "import"} Mode */

/** @type {Map<string, Manifest>} */
const manifests = new Map();

/** @param {string} file */
function isFile(file) {
  const status = native.stat(file);
  return typeof status !== "number" && (status[1] & 0o170000) !== 0o040000;
}

/**
 * Reads source code or JSON, less any byte-order mark.
 * @param {string} file
 */
function readText(file) {
  const text = native.decodeUtf8(readFile(file));
  return text[0] === "\ufeff" ? text.slice(1) : text;
}

/** @param {string} file */
function readJson(file) {
  const text = readText(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new SyntaxError(`${file}: ${/** @type {Error} */ (error).message}`, { cause: error });
  }
}

/** @param {string} folder */
function manifestIn(folder) {
  const file = `${folder}/package.json`;
  if (!manifests.has(file) && isFile(file)) manifests.set(file, readJson(file));
  return manifests.get(file);
}

/** @param {string} folder */
function* ancestors(folder) {
  for (; folder !== "/"; folder = path.dirname(folder)) yield folder;
  yield "/";
}

/**
 * The package that a folder is part of.
 * @param {string} folder
 */
function scopeOf(folder) {
  for (const root of ancestors(folder)) {
    if (root.endsWith("/node_modules")) break;
    const manifest = manifestIn(root);
    if (manifest) return { root, manifest };
  }
  return undefined;
}

/** @param {string} folder */
function searchPaths(folder) {
  return [...ancestors(folder)]
    .filter((each) => !each.endsWith("/node_modules"))
    .map((each) => path.join(each, "node_modules"));
}

/** @param {string} file */
const withExtension = (file) => [file, `${file}.js`, `${file}.json`].find(isFile);

/** @param {string} folder */
function entryOf(folder) {
  const main = manifestIn(folder)?.main;
  const named = main && (withExtension(path.join(folder, main)) ?? withExtension(path.join(folder, main, "index")));
  return named || withExtension(`${folder}/index`);
}

/**
 * @param {string} file
 * @param {Mode} mode
 */
function findPath(file, mode) {
  if (mode === "import") return isFile(file) ? file : undefined;
  return (file.endsWith("/") ? undefined : withExtension(file)) ?? entryOf(file);
}

/**
 * Looks a specifier up in a package's "exports" or "imports".
 * @param {"exports" | "imports"} field
 * @param {{root: string, manifest: Manifest}} scope
 * @param {string} entry
 * @param {Mode} mode
 * @returns {string | undefined}
 */
function findMapped(field, { root, manifest }, entry, mode) {
  let targets;
  try {
    targets = require("./package-maps")[field]({ name: "", ...manifest }, entry, { require: mode === "require" }) || [];
  } catch (error) {
    const code = field === "exports" ? "ERR_PACKAGE_PATH_NOT_EXPORTED" : "ERR_PACKAGE_IMPORT_NOT_DEFINED";
    throw codedError(code, `${/** @type {Error} */ (error).message} (${root}/package.json)`);
  }
  return targets.map((target) => find(target, root, target.startsWith(".") ? "import" : mode)).find(Boolean);
}

/**
 * @param {string} specifier
 * @param {string} folder
 * @param {Mode} mode
 */
function findPackage(specifier, folder, mode) {
  const [, name, rest] = /^((?:@[^/]*\/)?[^/]*)(.*)$/s.exec(specifier) ?? [];
  const scope = scopeOf(folder);
  if (name.startsWith("#")) return scope && findMapped("imports", scope, specifier, mode);
  if (scope?.manifest.name === name && scope.manifest.exports) return findMapped("exports", scope, `.${rest}`, mode);
  const extra = mode === "require" ? (process.env.NODE_PATH?.split(":") ?? []) : [];
  for (const modules of [...searchPaths(folder), ...extra]) {
    const root = path.resolve(modules, name);
    const manifest = manifestIn(root);
    if (manifest?.exports) return findMapped("exports", { root, manifest }, `.${rest}`, mode);
    const found = findPath(root + rest, rest ? mode : "require");
    if (found) return found;
  }
  return undefined;
}

/**
 * @param {string} specifier
 * @param {string} folder
 * @param {Mode} mode
 */
function find(specifier, folder, mode) {
  if (specifier[0] === "/") return findPath(specifier, mode);
  return /^\.\.?(\/|$)/.test(specifier)
    ? findPath(path.join(folder, specifier), mode)
    : findPackage(specifier, folder, mode);
}

/**
 * @param {string} specifier
 * @param {string} parent the file that asks
 * @param {Mode} mode
 */
function resolveFile(specifier, parent, mode) {
  const found = find(specifier, path.dirname(parent), mode);
  if (found) return /** @type {string} */ (native.realpath(found));
  throw mode === "import"
    ? codedError("ERR_MODULE_NOT_FOUND", `Cannot find module '${specifier}' imported from ${parent}`)
    : codedError("MODULE_NOT_FOUND", `Cannot find module '${specifier}'\nRequire stack:\n- ${parent}`);
}

/**
 * How a file is to be run, if its name or its package says.
 * @param {string} file
 */
function formatOf(file) {
  if (file.endsWith(".json")) return "json";
  if (file.endsWith(".mjs") || file.endsWith(".mjsc")) return "module";
  if (file.endsWith(".cjs") || file.endsWith(".jsc")) return "commonjs";
  return scopeOf(path.dirname(file))?.manifest.type;
}

module.exports = { readText, readJson, searchPaths, resolveFile, formatOf };
