/**
 * Defines properties whose values are made on first use, and can be replaced as plain ones can.
 * @template {object} T
 * @param {T} target
 * @param {Record<string, () => unknown>} makers
 * @param {boolean} [enumerable]
 */
exports.defineLazy = function defineLazy(target, makers, enumerable = true) {
  for (const name in makers) {
    /** @param {unknown} value */
    const set = (value) =>
      Object.defineProperty(target, name, { value, enumerable, configurable: true, writable: true });
    const get = () => {
      const value = makers[name]();
      // A polyfill looks for the very global that it is being loaded to provide.
      if (value !== undefined) set(value);
      return value;
    };
    Object.defineProperty(target, name, { get, set, enumerable, configurable: true });
  }
  return target;
};

/**
 * @template T
 * @param {() => T} make
 * @returns {() => T}
 */
exports.once = function once(make) {
  /** @type {T | undefined} */
  let value;
  return () => (value ??= make());
};
