/** @param {unknown} name */
function toName(name) {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(String(name))) throw new TypeError(`"${name}" is an invalid header name.`);
  return String(name).toLowerCase();
}

/** @param {unknown} value */
function toValue(value) {
  const text = String(value).replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, "");
  // The value may be a secret, so the error does not repeat it.
  if (/[\0\n\r\u0100-\uffff]/.test(text)) throw new TypeError("A header's value has a line break, or is not Latin-1.");
  return text;
}

exports.Headers = class Headers {
  /** @type {Map<string, string[]>} */
  #values = new Map();

  /** @param {any} [init] pairs, or a record */
  constructor(init = {}) {
    for (const [name, value] of init[Symbol.iterator] ? init : Object.entries(init)) this.append(name, value);
  }

  /** @type {(name: string, value: unknown) => void} */
  append(name, value) {
    const key = toName(name);
    this.#values.set(key, [...(this.#values.get(key) ?? []), toValue(value)]);
  }

  /** @type {(name: string, value: unknown) => void} */
  set(name, value) {
    this.#values.set(toName(name), [toValue(value)]);
  }

  /** @param {string} name */
  get(name) {
    const key = toName(name);
    return this.#values.get(key)?.join(key === "cookie" ? "; " : ", ") ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.#values.has(toName(name));
  }

  /** @param {string} name */
  delete(name) {
    this.#values.delete(toName(name));
  }

  getSetCookie() {
    return [...(this.#values.get("set-cookie") ?? [])];
  }

  /** @returns {Generator<[string, string]>} */
  *entries() {
    for (const name of [...this.#values.keys()].sort()) {
      for (const value of name === "set-cookie" ? this.getSetCookie() : [this.get(name)]) yield [name, String(value)];
    }
  }

  *keys() {
    for (const [name] of this) yield name;
  }

  *values() {
    for (const [, value] of this) yield value;
  }

  /** @type {(visit: (value: string, name: string, headers: Headers) => void, self?: unknown) => void} */
  forEach(visit, self) {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  /** @type {(depth: number, options: object, inspect: Function) => string} */
  [Symbol.for("nodejs.util.inspect.custom")](_depth, options, inspect) {
    return `Headers ${inspect(Object.fromEntries(this), options)}`;
  }
};
