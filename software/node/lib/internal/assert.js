// A file of its own, so that it loads only when an assertion does more than pass.
exports.assert = require("assert/");
exports.isDeepStrictEqual = require("assert/build/internal/util/comparisons").isDeepStrictEqual;
