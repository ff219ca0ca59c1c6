// The events package, and the functions that Node has added since.
const EventEmitter = require("events/");
const { abortError } = require("./internal/errors");

/** @typedef {(...args: any[]) => void} Listener */

/**
 * Listens to an emitter or an EventTarget until the returned function is called.
 * @type {(source: any, name: string, listener: Listener) => () => void}
 */
function listen(source, name, listener) {
  source[source.on ? "on" : "addEventListener"](name, listener);
  return () => source[source.on ? "removeListener" : "removeEventListener"](name, listener);
}

/**
 * @param {any} source
 * @param {string} name
 * @param {{signal?: AbortSignal, close?: string[]}} [options]
 */
function on(source, name, { signal, close = [] } = {}) {
  if (signal?.aborted) throw abortError(signal);
  /** @type {any[][]} */
  let queue = [];
  /** @type {{error?: unknown} | undefined} */
  let end;
  let wake = () => {};
  /** @param {{error?: unknown}} how */
  const finish = (how) => {
    end ??= how;
    stops.forEach((stop) => stop());
    wake();
  };
  const stops = [
    listen(source, name, (...args) => (queue.push(args), wake())),
    ...close.map((each) => listen(source, each, () => finish({}))),
    ...(name === "error" || !source.on ? [] : [listen(source, "error", (error) => finish({ error }))]),
    ...(signal ? [listen(signal, "abort", () => finish({ error: abortError(signal) }))] : []),
  ];
  async function* events() {
    while (queue.length || !end) {
      if (!queue.length) await new Promise((resolve) => (wake = () => resolve(undefined)));
      const batch = queue;
      queue = [];
      for (const args of batch) yield args;
    }
    if ("error" in end) throw end.error;
  }
  // A generator's own `return` would wait behind a pending `next`, and do nothing before the first.
  return Object.assign(events(), {
    return: async () => (finish({}), { done: /** @type {const} */ (true), value: undefined }),
  });
}

const { once } = EventEmitter;

module.exports = Object.assign(EventEmitter, {
  on,
  /** @type {(emitter: NodeJS.EventEmitter, name: string) => Function[]} */
  getEventListeners: (emitter, name) => emitter.listeners(name),
  /** @type {(source: any, name: string, options?: {signal?: AbortSignal}) => Promise<any[] | void>} */
  async once(source, name, options) {
    if (!options?.signal) return once(source, name);
    for await (const args of on(source, name, options)) return args;
  },
  /** @type {(signal: AbortSignal, listener: () => void) => Disposable} */
  addAbortListener(signal, listener) {
    if (signal.aborted) queueMicrotask(listener);
    return { [Symbol.dispose]: listen(signal, "abort", listener) };
  },
  /** @type {(limit: number, ...sources: any[]) => void} */
  setMaxListeners(limit, ...sources) {
    if (!sources.length) EventEmitter.defaultMaxListeners = limit;
    for (const source of sources) source.setMaxListeners?.(limit);
  },
});
