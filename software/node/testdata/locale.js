const log = console.log;

const words = [
  "b",
  "A",
  "a",
  "B",
  "é",
  "z",
  "e",
  "_x",
  "10",
  "9",
  "Éa",
  "eb",
  "a b",
  "a-b",
  "ab",
  "a.b",
  "Straße",
  "я",
  "",
];
log(words.toSorted((a, b) => a.localeCompare(b)).join());
log(["f10", "f9", "F1", "f9a", "f"].sort(Intl.Collator(undefined, { numeric: true }).compare).join());
for (const sensitivity of ["base", "accent", "case", "variant"])
  log(["A", "á", "b"].map((other) => "a".localeCompare(other, "en", { sensitivity })));

log((1234567.891).toLocaleString(), 1234567n.toLocaleString(), [1000, 2].toLocaleString());
for (const options of [
  { style: "currency", currency: "USD" },
  { notation: "compact" },
  { style: "percent" },
  { minimumFractionDigits: 2 },
])
  log(new Intl.NumberFormat("en-US", options).format(12345.6));
log(new Intl.PluralRules("en", { type: "ordinal" }).select(22));

// Releases of Node differ in the space that comes before "AM".
const show = (text) => log(text.replace(/\s/g, " "));
const date = new Date(1e12);
show(
  date.toLocaleDateString("en-US", {
    timeZone: "UTC",
    weekday: "long",
    month: "long",
    day: "numeric",
    year: "numeric",
  }),
);
show(date.toLocaleString("en-US", { timeZone: "America/New_York" }));
show(
  new Intl.DateTimeFormat("en-US", { timeZone: "Asia/Tokyo", dateStyle: "medium", timeStyle: "short" }).format(date),
);
const local = require("child_process").execSync(`node -p 'new Date(1e12).toLocaleString("en-US")'`, {
  env: { ...process.env, TZ: "JST-9" },
});
show(String(local));
