// Intl, in English. Terminal programs measure text with the segmenter; the rest is large, and loads when it is used.
const { notSupported, unsupported } = require("./errors");
const { defineLazy } = require("./lazy");

/** Latin letters, punctuation, arrows and box drawing, of which each character is a grapheme. */
const simple = /^[\t\x1b -\u02ff\u2010-\u2027\u2190-\u21ff\u2500-\u259f\u2800-\u28ff]*$/; // eslint-disable-line no-control-regex

/**
 * @param {string} input
 * @returns {Intl.SegmentData[]}
 */
function segments(input) {
  if (simple.test(input)) return input.split("").map((segment, index) => ({ segment, index, input }));
  return Array.from(require("./intl/graphemes").graphemeSegments(input), ({ segment, index }) => ({
    segment,
    index,
    input,
  }));
}

class Segmenter {
  /**
   * @param {unknown} [_locales]
   * @param {Intl.SegmenterOptions} [options]
   */
  constructor(_locales, { granularity = "grapheme" } = {}) {
    if (granularity !== "grapheme") throw notSupported(`Intl.Segmenter by ${granularity}`);
  }

  /** @param {unknown} input */
  segment(input) {
    const all = segments(String(input));
    return {
      [Symbol.iterator]: () => all.values(),
      containing: (at = 0) => all.find(({ segment, index }) => index <= at && at < index + segment.length),
    };
  }
}

const missing = ["DisplayNames", "ListFormat", "RelativeTimeFormat"];

module.exports = defineLazy(
  { Segmenter, ...Object.fromEntries(missing.map((name) => [name, unsupported(`Intl.${name}`)])) },
  {
    Collator: () => require("./intl/collator").Collator,
    DateTimeFormat: () => require("./intl/dates").DateTimeFormat,
    getCanonicalLocales: () => require("./intl/locale").getCanonicalLocales,
    Locale: () => require("./intl/locale").Locale,
    NumberFormat: () => require("./intl/numbers").NumberFormat,
    PluralRules: () => require("./intl/numbers").PluralRules,
  },
  false,
);
