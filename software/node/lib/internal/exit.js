// The ways in which the process ends.
const native = require("./native");

let exiting = false;

/**
 * @param {number | string | null} [code]
 * @returns {never}
 */
function exit(code) {
  if (code !== undefined && code !== null) process.exitCode = code;
  if (!exiting) {
    exiting = true;
    process.emit("exit", Number(process.exitCode ?? 0));
  }
  return reallyExit(Number(process.exitCode ?? 0));
}

/** @param {number} code */
function reallyExit(code) {
  native.setRawMode(0, false);
  return native.exit(code);
}

/** @param {unknown} error */
function report(error) {
  const text =
    error instanceof Error ? require("node:util").inspect(error) : `Uncaught ${require("node:util").inspect(error)}`;
  require("./descriptor").writeAll(2, Buffer.from(`${text}\n`));
}

/**
 * @param {unknown} error
 * @param {NodeJS.UncaughtExceptionOrigin} origin
 */
function uncaught(error, origin) {
  const events = /** @type {NodeJS.EventEmitter} */ (process);
  try {
    events.emit("uncaughtExceptionMonitor", error, origin);
    if (events.emit("uncaughtException", error, origin)) return;
    report(error);
    exit(1);
  } catch (another) {
    report(another);
    reallyExit(7);
  }
}

module.exports = { exit, reallyExit, uncaught };
