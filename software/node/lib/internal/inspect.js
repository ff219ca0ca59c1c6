// A file of its own, so that printing plain strings does not load it.
module.exports = require("node-inspect-extracted");
