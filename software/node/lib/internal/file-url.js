// Conversions between paths and file: URLs. Every ES module needs one, so they do without the URL parser.
const path = require("node:path");
const { codedError } = require("./errors");

/** @param {string} file */
exports.toHref = function toHref(file) {
  const resolved = path.resolve(file);
  return `file://${encodeURI(resolved).replace(/[?#~]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`)}${file.endsWith("/") && resolved !== "/" ? "/" : ""}`;
};

/** @param {string | URL} url */
exports.fileURLToPath = function fileURLToPath(url) {
  const [, pathname] = /^file:\/\/(?:localhost)?(\/[^?#]*)/i.exec(String(url)) ?? [];
  if (!pathname) throw codedError("ERR_INVALID_URL_SCHEME", "The URL must be of scheme file, with no host", TypeError);
  if (/%2f/i.test(pathname))
    throw codedError("ERR_INVALID_FILE_URL_PATH", "File URL path must not include encoded / characters", TypeError);
  return path.normalize(decodeURIComponent(pathname));
};
