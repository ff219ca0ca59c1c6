// A file of its own, so that it loads only when an ES module imports CommonJS.
module.exports = require("cjs-module-lexer");
