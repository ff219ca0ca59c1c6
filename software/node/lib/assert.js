const { defineLazy } = require("./internal/lazy");

const full = () => require("./internal/assert").assert;

/** @type {(value: unknown, ...message: unknown[]) => void} */
function assert(value, ...message) {
  if (!value) full().ok(value, ...message);
}

const members =
  "AssertionError deepEqual deepStrictEqual doesNotMatch doesNotReject doesNotThrow equal fail ifError match " +
  "notDeepEqual notDeepStrictEqual notEqual notStrictEqual rejects strict strictEqual throws";

module.exports = defineLazy(
  Object.assign(assert, { ok: assert }),
  Object.fromEntries(members.split(" ").map((name) => [name, () => full()[name]])),
);
