// A file of its own, so that it loads only for packages that have "exports" or "imports".
module.exports = require("resolve.exports");
