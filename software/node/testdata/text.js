const log = console.log;
const util = require("util");
const path = require("path");
const url = require("url");

// Seeded bytes, weighted towards the edges of UTF-8.
let seed = 1;
const edges = [0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5];
const next = () => edges[(seed = (seed * 48271) % 2147483647) % edges.length];
for (let i = 0; i < 200; i++) log(escape(Buffer.from(Array.from({ length: 6 }, next)).toString()));

for (const encoding of ["utf8", "hex", "base64", "base64url", "latin1", "utf16le"]) {
  const text = Buffer.from("é🐭?>\ud800~").toString(encoding);
  log(escape(text), Buffer.from(text, encoding), Buffer.byteLength(text, encoding));
}
const decoder = new TextDecoder();
log(
  [...Buffer.from("\ufeffa€🐭")].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true })),
  new TextEncoder().encode("é"),
);
log(
  new TextEncoder().encodeInto("a€€", new Uint8Array(5)),
  btoa("é"),
  atob("6Q=="),
  Buffer.from("abcdef").toString("utf8", 2, 4),
);
log([...new Intl.Segmenter().segment("ae\u0301👨‍👩‍👧🇳🇱\r\n")].map(({ segment, index }) => [segment.length, index]));

class Point {
  x = 1;
}
const cycle = {
  map: new Map([[1, { a: new Set([2]) }]]),
  date: new Date(0),
  re: /x/g,
  big: 1n,
  list: Array.from({ length: 30 }, (_, i) => i),
};
cycle.self = cycle;
log(structuredClone(cycle), new Point(), Point, log.x, null, -0, [Symbol("s")], () => {});
log("%s is %d%% %j %o", "it", 5, { a: 1 }, "x", "rest");
log(
  { [util.inspect.custom]: () => "custom" },
  util.format("%s", 1n),
  util.stripVTControlCharacters("\x1b[1mbold\x1b[0m"),
);
log(Promise.resolve([1]), new Promise(() => {}), new Headers({ a: 1 }).get("A"), require("events").name);
console.group("group");
console.table([{ a: 1, b: "two" }, { a: 3 }]);
console.groupEnd();
log(
  util.isDeepStrictEqual({ a: [1] }, { a: [1] }),
  util.isDeepStrictEqual(new Set([1]), new Set(["1"])),
  util.types.isPromise({ then() {} }),
  util.types.isDate(new Date()),
);
log(
  util.parseArgs({
    args: ["-v", "--name=x", "rest"],
    allowPositionals: true,
    options: { v: { type: "boolean", short: "v" }, name: { type: "string" } },
  }).positionals,
);
log(new TypeError("message").stack.split("\n")[0]);

log(
  path.join("a", "../..", "b/"),
  path.relative("/a/b", "/a/c"),
  path.parse("/x/y.tar.gz"),
  path.win32.join("a", "b"),
  path.posix.sep,
);
const parsed = new URL("../é?q=a b#h", "https://u:p@Bücher.example:443/a/b/c");
parsed.searchParams.append("k", "&");
log(
  parsed.href,
  parsed.origin,
  [...parsed.searchParams],
  URL.canParse("no"),
  url.parse("http://h/p?a=1", true).query.a,
);
log(
  url.pathToFileURL("/a b/#%é").href,
  url.fileURLToPath("file:///a%20b/../c"),
  require("querystring").stringify({ a: [1, 2], b: "c d" }),
);
log(
  /^b/.test("ab"),
  /^b/m.test("a\nb"),
  /^a|b/.test("cb"),
  /(^a)?b/.test("cb"),
  "aaa".replace(/^a/g, "x"),
  "a,b".split(/^a/),
);
const sticky = /\d*/gy;
log(sticky.test("12a"), sticky.lastIndex, "12a3".match(sticky), sticky.lastIndex, "é😀x".match(/(?:)|./gu), "日本 語".match(/(\S)+/g));
class Shouting extends RegExp {
  exec(text) {
    return super.exec(text)?.map((part) => part.toUpperCase()) ?? null;
  }
}
log("ab ab".match(new Shouting("a(b)", "g")), new Shouting("c").test("ab"), "ab".match(/c/g));
