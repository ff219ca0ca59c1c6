// The event loop. As in Node, each turn runs due timers, then ready descriptors, then immediates,
// and every callback is followed by the ticks and promise jobs that it queued.
const native = require("./native");
const { TimerHeap } = require("./timer-heap");

const POLLIN = 1;
const POLLOUT = 4;

/** @typedef {{fd: number, events: number, ready: () => void, held: boolean}} Watcher */
/** @typedef {{run: () => void, held: boolean}} Task */

/** @type {Set<Watcher>} */
const watchers = new Set();
/** @type {Set<Task>} */
const immediates = new Set();
/** Run on every turn, but never the reason for one. @type {Set<() => void>} */
const passengers = new Set();
const timers = new TimerHeap();
/** @type {Map<Promise<unknown>, unknown>} */
const rejections = new Map();
/** @type {(() => void)[]} */
let ticks = [];

/** @param {() => void} tick */
function nextTick(tick) {
  ticks.push(tick);
}

/** @param {() => void} callback */
function guard(callback) {
  try {
    callback();
    return true;
  } catch (error) {
    require("./exit").uncaught(error, "uncaughtException");
    return false;
  }
}

/** @param {() => void} callback */
function invoke(callback) {
  guard(callback);
  do {
    while (ticks.length) {
      const batch = ticks;
      ticks = [];
      batch.forEach(guard);
    }
    while (!guard(native.runJobs));
    if (ticks.length) continue;
    for (const [promise, reason] of rejections) {
      rejections.delete(promise);
      guard(
        () =>
          process.emit("unhandledRejection", reason, promise) ||
          require("./exit").uncaught(reason, "unhandledRejection"),
      );
      nextTick(() => {}); // a listener may have queued jobs
    }
  } while (ticks.length);
}

/**
 * Waits for any of the descriptors, and returns those that are ready.
 * @template {{fd: number, events: number}} T
 * @param {T[]} wanted
 * @param {number} milliseconds
 */
function poll(wanted, milliseconds) {
  const fds = new Int32Array(wanted.length * 2);
  wanted.forEach(({ fd, events }, i) => {
    fds[2 * i] = fd;
    fds[2 * i + 1] = events;
  });
  const count = native.poll(fds, milliseconds === Infinity ? -1 : Math.max(0, Math.ceil(milliseconds)));
  return count > 0 ? wanted.filter((_, i) => fds[2 * i + 1] >>> 16) : [];
}

function alive() {
  if (timers.held) return true;
  for (const watcher of watchers) if (watcher.held) return true;
  for (const task of immediates) if (task.held) return true;
  return false;
}

function turn() {
  const now = native.now();
  for (let timer; (timer = timers.first) && timer.due <= now;) {
    timers.remove(timer);
    invoke(timer.run);
  }
  const wait = immediates.size || !alive() ? 0 : (timers.first?.due ?? Infinity) - native.now();
  if (watchers.size || wait > 0) {
    for (const watcher of poll([...watchers], wait)) if (watchers.has(watcher)) invoke(watcher.ready);
  }
  for (const task of [...immediates]) if (immediates.delete(task)) invoke(task.run);
  passengers.forEach(invoke);
}

/** Runs until nothing is left to wait for. */
function run() {
  while (alive()) turn();
}

module.exports = {
  POLLIN,
  POLLOUT,
  watchers,
  immediates,
  passengers,
  timers,
  rejections,
  nextTick,
  invoke,
  poll,
  alive,
  run,
};
