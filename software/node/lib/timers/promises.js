const timers = require("node:timers");
const { abortError } = require("../internal/errors");

/** @typedef {{signal?: AbortSignal, ref?: boolean}} Options */

/**
 * @template {NodeJS.Timeout | NodeJS.Immediate} T
 * @param {(fire: () => void) => T} set
 * @param {(timer: T) => void} clear
 * @param {unknown} value
 * @param {Options} [options]
 */
function wait(set, clear, value, { signal, ref = true } = {}) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw abortError(signal);
    const abort = () => {
      clear(timer);
      reject(abortError(/** @type {AbortSignal} */ (signal)));
    };
    const timer = set(() => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    });
    if (!ref) timer.unref();
    signal?.addEventListener("abort", abort);
  });
}

/** @type {(delay?: number, value?: unknown, options?: Options) => Promise<unknown>} */
exports.setTimeout = (delay, value, options) =>
  wait((/** @type {() => void} */ fire) => timers.setTimeout(fire, delay), timers.clearTimeout, value, options);

/** @type {(value?: unknown, options?: Options) => Promise<unknown>} */
exports.setImmediate = (value, options) =>
  wait((/** @type {() => void} */ fire) => timers.setImmediate(fire), timers.clearImmediate, value, options);

/** @type {(delay?: number, value?: unknown, options?: Options) => AsyncGenerator<unknown>} */
exports.setInterval = async function* (delay, value, options) {
  for (;;) yield await exports.setTimeout(delay, value, options);
};

exports.scheduler = {
  /** @type {(delay: number, options?: Options) => Promise<unknown>} */
  wait: (delay, options) => exports.setTimeout(delay, undefined, options),
  yield: () => exports.setImmediate(),
};
