require("@formatjs/intl-getcanonicallocales/polyfill-force.js");
require("@formatjs/intl-locale/polyfill-force.js");

module.exports = { getCanonicalLocales: Intl.getCanonicalLocales, Locale: Intl.Locale };
