const native = require("./internal/native");
const { checkFunction } = require("./internal/errors");
const { immediates, timers } = require("./internal/loop");

/** Timers whose numbers were asked for, which may be cleared by them. @type {Map<number, Timeout>} */
const numbered = new Map();
let lastNumber = 0;

class Timeout {
  #timer;
  #delay;
  #cleared = false;
  #number = 0;

  /**
   * @param {Function} callback
   * @param {unknown} delay
   * @param {unknown[]} args
   * @param {boolean} repeats
   */
  constructor(callback, delay, args, repeats) {
    checkFunction(callback, "callback");
    this.#delay = Number(delay) >= 1 && Number(delay) < 2 ** 31 ? Number(delay) : 1;
    const run = () => {
      if (repeats) this.refresh();
      else numbered.delete(this.#number);
      callback.apply(this, args);
    };
    this.#timer = { due: 0, order: 0, index: -1, held: true, run };
    this.refresh();
  }

  refresh() {
    timers.remove(this.#timer);
    this.#timer.due = native.now() + this.#delay;
    if (!this.#cleared) timers.add(this.#timer);
    return this;
  }

  close() {
    this.#cleared = true;
    numbered.delete(this.#number);
    timers.remove(this.#timer);
    return this;
  }

  ref() {
    timers.hold(this.#timer, true);
    return this;
  }

  unref() {
    timers.hold(this.#timer, false);
    return this;
  }

  hasRef() {
    return this.#timer.held;
  }

  [Symbol.toPrimitive]() {
    numbered.set((this.#number ||= ++lastNumber), this);
    return this.#number;
  }
}

class Immediate {
  held = true;

  /** @param {() => void} run */
  constructor(run) {
    this.run = run;
    immediates.add(this);
  }

  ref() {
    return Object.assign(this, { held: true });
  }

  unref() {
    return Object.assign(this, { held: false });
  }

  hasRef() {
    return this.held;
  }
}

/** @param {unknown} timer */
function clearTimeout(timer) {
  (timer instanceof Timeout ? timer : numbered.get(Number(timer)))?.close();
}

/** @typedef {(callback: Function, delay?: number, ...args: unknown[]) => Timeout} Setter */

module.exports = {
  /** @type {Setter} */
  setTimeout: (callback, delay, ...args) => new Timeout(callback, delay, args, false),
  /** @type {Setter} */
  setInterval: (callback, delay, ...args) => new Timeout(callback, delay, args, true),
  /** @type {(callback: Function, ...args: unknown[]) => Immediate} */
  setImmediate(callback, ...args) {
    checkFunction(callback, "callback");
    return new Immediate(() => callback(...args));
  },
  clearTimeout,
  clearInterval: clearTimeout,
  clearImmediate: (/** @type {Immediate} */ immediate) => void immediates.delete(immediate),
};

for (const name of /** @type {const} */ (["setTimeout", "setImmediate"])) {
  Object.defineProperty(module.exports[name], Symbol.for("nodejs.util.promisify.custom"), {
    get: () => require("node:timers/promises")[name],
  });
}
