// Loading this also replaces the `toLocale` methods of dates.
require("./numbers");
require("@formatjs/intl-datetimeformat/polyfill-force.js");
require("@formatjs/intl-datetimeformat/locale-data/en.js");
require("@formatjs/intl-datetimeformat/add-all-tz.js");

// The formatter knows zones by name, and TZ here is a POSIX rule. Each date knows its own offset.
for (const name of /** @type {const} */ (["toLocaleString", "toLocaleDateString", "toLocaleTimeString"])) {
  const format = Date.prototype[name];
  /** @type {(this: Date, locales?: string, options?: Intl.DateTimeFormatOptions) => string} */
  const value = function (locales, options) {
    const offset = this.getTimezoneOffset();
    const timeZone = (offset > 0 ? "-" : "+") + new Date(Math.abs(offset || 0) * 60000).toISOString().slice(11, 16);
    return format.call(this, locales, offset && !options?.timeZone ? { ...options, timeZone } : options);
  };
  Object.defineProperty(Date.prototype, name, { value });
}

module.exports = { DateTimeFormat: Intl.DateTimeFormat };
