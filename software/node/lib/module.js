module.exports = require("./internal/commonjs").Module;
