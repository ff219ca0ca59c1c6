const native = require("./internal/native");
const { unsupported } = require("./internal/errors");

const origin = native.now() - process.uptime() * 1000;
const now = () => native.now() - origin;

exports.performance = {
  now,
  timeOrigin: Date.now() - now(),
  mark: unsupported("performance.mark"),
  measure: unsupported("performance.measure"),
};
