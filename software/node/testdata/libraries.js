const assert = require("node:assert/strict");
const crypto = require("crypto");
const events = require("events");
const { Readable, Transform, Writable } = require("stream");
const { text, buffer } = require("stream/consumers");
const { pipeline } = require("stream/promises");
const util = require("util");
const zlib = require("zlib");
const log = console.log;

for (const name of ["md5", "sha1", "sha256", "sha512"])
  log(crypto.createHash(name).update("é").update(Buffer.of(1)).digest("base64"));
log(crypto.createHmac("sha256", "key").update("x").digest("hex"), crypto.pbkdf2Sync("p", "s", 3, 8, "sha1"));
log(
  /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()),
  crypto.randomBytes(70000).length,
  crypto.randomInt(4, 5),
);
log(
  zlib.gunzipSync(Buffer.from("H4sIAAAAAAAAA8tIzcnJBwCGphA2BQAAAA==", "base64")).toString(),
  zlib.inflateSync(zlib.deflateSync("round")).toString(),
);
assert.throws(() => zlib.gunzipSync(zlib.gzipSync("cut short ".repeat(99)).subarray(0, 20)));
const packed = zlib.gzipSync("hello");
for (const damaged of [packed.map((byte, i) => byte ^ (i === packed.length - 6)), packed.subarray(0, -4), Buffer.of()])
  assert.throws(
    () => zlib.gunzipSync(damaged),
    ({ code, message }) => (log(code, message), true),
  );
log(
  crypto.randomFillSync(new Uint32Array(4), 2, 1).with(2, 1),
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1),
);
log(require("http").STATUS_CODES[404], new CustomEvent("e", { detail: 1 }).detail);
log(JSON.stringify(util.styleText(["bold", "red"], "x", { validateStream: false })), { ...util.parseEnv("A='b c'") });
log(new URL("https://a:b@x.invalid:8/p?q=1#h"));
console.table([{ a: 1, b: { c: { d: 1 } } }, { a: "日本" }]);
console.table(new Map([["a", 1]]));
assert.deepEqual({ a: [1, new Map([[1, 2]])] }, { a: [1, new Map([[1, 2]])] });
assert.throws(() => assert.deepEqual({ a: 1 }, { a: "1" }), { code: "ERR_ASSERTION" });
assert.throws(() => require("assert")(0, "said so"), /said so/);
assert.throws(function deeper() {
  deeper();
}, RangeError);

(async () => {
  log(Buffer.from(await crypto.subtle.digest("SHA-256", new Uint8Array(1))).toString("hex"));
  log(await util.promisify(crypto.randomInt)(4, 5), await util.promisify(crypto.pbkdf2)("p", "s", 2, 4, "sha256"));
  log(await text(Readable.from([packed, packed]).pipe(zlib.createGunzip())));
  const lines = require("readline/promises").createInterface({ input: new Transform() });
  log(await lines.question("", { signal: AbortSignal.abort() }).catch((error) => error.code));
  const upper = new Transform({ transform: (chunk, _, done) => done(null, String(chunk).toUpperCase()) });
  log(await text(Readable.from(["a", "b"]).pipe(upper).pipe(zlib.createGzip()).pipe(zlib.createGunzip())));
  log(
    await pipeline(Readable.from(["x"]), new Writable({ write: (_, __, done) => done(new Error("sink")) })).catch(
      String,
    ),
  );
  log(await buffer(Readable.fromWeb(new Blob(["we", "b"]).stream())));
  log(await text(Readable.toWeb(Readable.from([Buffer.from("é")])).pipeThrough(new TextDecoderStream())));

  const emitter = new events();
  setImmediate(() => [1, 2, 3].forEach((n) => emitter.emit("n", n)));
  for await (const [n] of events.on(emitter, "n")) if ((log(n), n === 2)) break;
  log(emitter.listenerCount("n"));
  async function* closing() {
    try {
      yield 1;
    } finally {
      log(await "closed");
    }
  }
  for await (const n of closing()) if (n) break;
  const controller = new AbortController();
  AbortSignal.any([controller.signal]).onabort = (event) => log(event.type, event.target.reason.name);
  controller.abort();

  const request = new Request("http://h/p", {
    method: "post",
    body: new URLSearchParams({ a: "b c" }),
    headers: [
      ["X-A", "1"],
      ["x-a", "2"],
    ],
  });
  log(
    request.method,
    [...request.headers],
    await request.clone().text(),
    request.bodyUsed,
    await request.text(),
    request.bodyUsed,
  );
  const response = Response.json({ ok: 1 }, { status: 201 });
  log(
    response.ok,
    response.headers.get("Content-Type"),
    await response.json(),
    await response.text().catch((error) => error.name),
  );
  await pipeline(Readable.from(["to ", "stdout\n"]), process.stdout, { end: false });
})();
