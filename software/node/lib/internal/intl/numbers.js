// Loading this also replaces the `toLocaleString` of numbers.
require("./locale");
require("@formatjs/intl-pluralrules/polyfill-force.js");
require("@formatjs/intl-pluralrules/locale-data/en.js");
require("@formatjs/intl-numberformat/polyfill-force.js");
require("@formatjs/intl-numberformat/locale-data/en.js");

module.exports = { NumberFormat: Intl.NumberFormat, PluralRules: Intl.PluralRules };
