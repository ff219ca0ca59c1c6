const { defineLazy } = require("./internal/lazy");

const path = { ...require("path-unified/posix") };

module.exports = defineLazy(path, { posix: () => path, win32: () => require("node:path/win32") });
