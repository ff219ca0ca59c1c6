const { signals, errno } = require("node:os").constants;

module.exports = { ...require("./internal/fs-constants").constants, ...errno, ...signals };
