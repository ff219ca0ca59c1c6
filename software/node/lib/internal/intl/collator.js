// Dictionary order for the Latin alphabet: by letters, then by accents, then with lower case first.
// Other scripts follow it in the order of their code points. Loading this also replaces `localeCompare`.

/** What comes before the digits, in Unicode's order. */
const signs = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

/** Sorting asks for each key many times. */
const remembered = 1 << 16;

/** Puts a number's length before it, as a character that is no letter, mark or sign. @param {string} digits */
function byValue(digits) {
  const number = digits.replace(/^0+/, "");
  return `0${String.fromCharCode(0x2800 + number.length)}${number}`;
}

/**
 * It is no class, since programs call it without `new` too.
 * @param {unknown} [_locales]
 * @param {Intl.CollatorOptions} [options]
 */
function Collator(_locales, { numeric = false, sensitivity = "variant", caseFirst, ignorePunctuation = false } = {}) {
  const [upper, lower] = caseFirst === "upper" ? "01" : "10";
  /** @type {Map<string, string>} */
  const keys = new Map();

  /** @param {string} text */
  function keyOf(text) {
    let parts = text.normalize("NFD");
    if (ignorePunctuation) parts = parts.replace(/[\p{P}\s]/gu, "");
    if (numeric) parts = parts.replace(/\d+/g, byValue);
    const bare = parts.replace(/\p{M}/gu, "");
    const letters = bare
      .replace(/[\t-\r -/:-@[-`{-~]/g, (sign) => String.fromCharCode(1 + signs.indexOf(sign)))
      .toLowerCase()
      .replaceAll("ß", "ss");
    const accents = sensitivity === "accent" || sensitivity === "variant" ? parts.replace(/\P{M}/gu, "0") : "";
    const cases = /^(case|variant)$/.test(sensitivity) ? bare.replace(/\P{Lu}/gu, lower).replace(/\D/gu, upper) : "";
    if (keys.size >= remembered) keys.clear();
    return String(keys.set(text, `${letters}\0${accents}\0${cases}`).get(text));
  }

  /** @type {(a: unknown, b: unknown) => number} */
  const compare = (a, b) => {
    const left = keys.get(`${a}`) ?? keyOf(`${a}`);
    const right = keys.get(`${b}`) ?? keyOf(`${b}`);
    return left < right ? -1 : left > right ? 1 : 0;
  };
  return { compare };
}

/** @type {Map<string | undefined, ReturnType<typeof Collator>>} */
const collators = new Map();

/** @type {(this: string, that: string, locales?: unknown, options?: Intl.CollatorOptions) => number} */
function localeCompare(that, _locales, options) {
  const name = options && JSON.stringify(options);
  let collator = collators.get(name);
  if (!collator) collators.set(name, (collator = Collator(undefined, options)));
  return collator.compare(this, that);
}
Object.assign(String.prototype, { localeCompare });

module.exports = { Collator };
