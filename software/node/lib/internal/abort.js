// Events and cancellation, as on the web.
const { Event, EventTarget, defineEventAttribute } = require("event-target-shim");

/** @type {Record<string, number>} */
const legacyCodes = {
  InvalidCharacterError: 5,
  NotSupportedError: 9,
  InvalidStateError: 11,
  AbortError: 20,
  TimeoutError: 23,
  DataCloneError: 25,
};

class DOMException extends Error {
  constructor(message = "", name = "Error") {
    super(message);
    Object.defineProperties(this, { name: { value: name }, code: { value: legacyCodes[name] ?? 0 } });
  }
}

class CustomEvent extends Event {
  /**
   * @param {string} type
   * @param {{detail?: unknown, cancelable?: boolean}} [options]
   */
  constructor(type, options) {
    super(type, options);
    this.detail = options?.detail ?? null;
  }
}

/** @type {WeakMap<AbortSignal, unknown>} */
const reasons = new WeakMap();

/**
 * @param {AbortSignal} signal
 * @param {unknown} [reason]
 */
function abort(signal, reason = new DOMException("This operation was aborted", "AbortError")) {
  if (!reasons.has(signal)) {
    reasons.set(signal, reason);
    signal.dispatchEvent(new Event("abort"));
  }
  return signal;
}

class AbortSignal extends EventTarget {
  /** @param {unknown} [reason] */
  static abort(reason) {
    return abort(new AbortSignal(), reason);
  }

  /** @param {number} milliseconds */
  static timeout(milliseconds) {
    const signal = new AbortSignal();
    setTimeout(
      () => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")),
      milliseconds,
    ).unref();
    return signal;
  }

  /** @param {Iterable<AbortSignal>} sources */
  static any(sources) {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener("abort", () => abort(signal, source.reason));
    }
    return signal;
  }

  /** @returns {boolean} */
  get aborted() {
    return reasons.has(this);
  }

  /** @returns {unknown} */
  get reason() {
    return reasons.get(this);
  }

  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }
}
defineEventAttribute(AbortSignal.prototype, "abort");

class AbortController {
  signal = new AbortSignal();

  /** @param {unknown} [reason] */
  abort(reason) {
    abort(this.signal, reason);
  }
}

module.exports = { Event, CustomEvent, EventTarget, AbortController, AbortSignal, DOMException };
