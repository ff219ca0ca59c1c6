// Signals, delivered through the event loop.
const native = require("./native");
const { readSome } = require("./descriptor");
const { check, codedError } = require("./errors");
const { once } = require("./lazy");
const loop = require("./loop");

const names =
  "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
const signals = Object.fromEntries(names.split(" ").map((name, i) => [`SIG${name}`, i + 1]));

const [DEFAULT, IGNORE, CATCH] = [0, 1, 2];

/** @type {Map<number, Set<() => void>>} */
const listeners = new Map();

/** The watcher of the pipe that signals arrive on. Its `ready` may be called outside the loop. */
const pipe = once(() => {
  const fd = check(native.openSignalPipe(), "pipe");
  const ready = () => {
    const arrived = readSome(fd);
    if (typeof arrived === "number") return;
    const run = () => arrived.forEach((signal) => [...(listeners.get(signal) ?? [])].forEach((listener) => listener()));
    loop.immediates.add({ run, held: true });
  };
  const watcher = { fd, events: loop.POLLIN, held: false, ready };
  loop.watchers.add(watcher);
  return watcher;
});

/**
 * Calls the listener on each such signal, until the returned function is called.
 * @param {number} signal
 * @param {() => void} listener
 */
function listen(signal, listener) {
  pipe();
  if (!listeners.has(signal)) check(native.sigaction(signal, CATCH), "sigaction");
  const set = listeners.get(signal) ?? new Set();
  listeners.set(signal, set.add(listener));
  return () => {
    if (!set.delete(listener) || set.size) return;
    listeners.delete(signal);
    native.sigaction(signal, signal === signals.SIGPIPE ? IGNORE : DEFAULT);
  };
}

/** @param {string | number} signal */
function signalNumber(signal) {
  if (typeof signal === "number") return signal;
  if (Object.hasOwn(signals, signal)) return signals[signal];
  throw codedError("ERR_UNKNOWN_SIGNAL", `Unknown signal: ${signal}`, TypeError);
}

/** @param {number} signal */
const signalName = (signal) => Object.keys(signals)[signal - 1] ?? null;

// A write to a closed pipe is an error to handle, not the end of the process.
native.sigaction(signals.SIGPIPE, IGNORE);

module.exports = { signals, pipe, listen, signalNumber, signalName };
