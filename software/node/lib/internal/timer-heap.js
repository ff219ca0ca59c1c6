/** @typedef {{due: number, order: number, index: number, held: boolean, run: () => void}} Timer */

/**
 * @param {Timer} a
 * @param {Timer} b
 */
const before = (a, b) => a.due < b.due || (a.due === b.due && a.order < b.order);

/** A binary heap whose timers know their places, so that clearing one frees it at once. */
exports.TimerHeap = class TimerHeap {
  /** @type {Timer[]} */
  #timers = [];
  #added = 0;
  /** How many of the timers keep the process running. */
  held = 0;

  /** @returns {Timer | undefined} */
  get first() {
    return this.#timers[0];
  }

  /** @param {Timer} timer */
  add(timer) {
    timer.order = this.#added++;
    this.held += +timer.held;
    this.#settle(timer, this.#timers.push(timer) - 1);
  }

  /** @param {Timer} timer */
  remove(timer) {
    if (timer.index < 0) return;
    const last = /** @type {Timer} */ (this.#timers.pop());
    if (last !== timer) this.#settle(last, timer.index);
    this.held -= +timer.held;
    timer.index = -1;
  }

  /**
   * @param {Timer} timer
   * @param {boolean} held
   */
  hold(timer, held) {
    if (timer.index >= 0) this.held += +held - +timer.held;
    timer.held = held;
  }

  /**
   * Moves the hole at `index` up or down until the timer fits in it.
   * @param {Timer} timer
   * @param {number} index
   */
  #settle(timer, index) {
    const timers = this.#timers;
    for (;;) {
      let next = (index - 1) >> 1;
      if (index === 0 || !before(timer, timers[next])) {
        next = 2 * index + 1;
        if (next + 1 < timers.length && before(timers[next + 1], timers[next])) next++;
        if (next >= timers.length || !before(timers[next], timer)) break;
      }
      (timers[index] = timers[next]).index = index;
      index = next;
    }
    (timers[index] = timer).index = index;
  }
};
