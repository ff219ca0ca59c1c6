const { classOf } = require("../internal/native");

/**
 * Tests for the built-in class of any of the samples, which no prototype can imitate.
 * @param {unknown[]} samples
 */
function like(...samples) {
  const classes = samples.map(classOf);
  return (/** @type {unknown} */ value) => classes.includes(classOf(value));
}

const boxed = { Number: 0, String: "", Boolean: false, BigInt: 0n, Symbol: Symbol() };
const arrays = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
];
const empty = new ArrayBuffer(0);

module.exports = {
  ...Object.fromEntries(Object.entries(boxed).map(([name, value]) => [`is${name}Object`, like(Object(value))])),
  ...Object.fromEntries(
    [...arrays, Date, RegExp, Map, Set, WeakMap, WeakSet].map((Type) => [
      `is${Type.name}`,
      like(Reflect.construct(Type, [])),
    ]),
  ),
  isBoxedPrimitive: like(...Object.values(boxed).map(Object)),
  isTypedArray: like(...arrays.map((Type) => new Type(0))),
  isArrayBuffer: like(empty),
  isSharedArrayBuffer: like(new SharedArrayBuffer(0)),
  isAnyArrayBuffer: like(empty, new SharedArrayBuffer(0)),
  isArrayBufferView: ArrayBuffer.isView,
  isDataView: like(new DataView(empty)),
  isNativeError: like(new Error()),
  isPromise: like(Promise.resolve()),
  isProxy: like(new Proxy({}, {})),
  isMapIterator: like(new Map().keys()),
  isSetIterator: like(new Set().keys()),
  isAsyncFunction: like(
    async () => {},
    async function* () {},
  ),
  isGeneratorFunction: like(
    function* () {},
    async function* () {},
  ),
  isGeneratorObject: like((function* () {})(), (async function* () {})()),
  isArgumentsObject: (/** @type {unknown} */ value) => Object.prototype.toString.call(value) === "[object Arguments]",
};
