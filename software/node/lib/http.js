module.exports = require("./internal/http-client").forProtocol("http:");
