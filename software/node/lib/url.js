const { fileURLToPath, toHref } = require("./internal/file-url");
const { defineLazy } = require("./internal/lazy");

/** @returns {any} */
const legacy = () => require("./internal/legacy-url");

/** @type {(url: string, query?: boolean, slashes?: boolean) => any} */
const parse = (url, query, slashes) => new (legacy().Url)().parse(url, query, slashes);

module.exports = defineLazy(
  {
    fileURLToPath,
    pathToFileURL: (/** @type {string} */ path) => new URL(toHref(path)),
    parse,
    /** @type {(from: string, to: string) => string} */
    resolve: (from, to) =>
      parse(from, false, true)
        .resolveObject(parse(to, false, true))
        .format(),
    format: (/** @type {unknown[]} */ ...args) => legacy().format(...args),
    urlToHttpOptions: (/** @type {URL} */ url) => legacy().urlToHttpOptions(url),
  },
  { URL: () => URL, URLSearchParams: () => URLSearchParams },
);
