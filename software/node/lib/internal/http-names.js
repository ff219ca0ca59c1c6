module.exports = require("unenv/node/internal/http/constants");
