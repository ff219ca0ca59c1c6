// The globals that Node adds to the language.
const native = require("./native");
const { checkFunction } = require("./errors");
const { defineLazy } = require("./lazy");

/**
 * @param {string} names
 * @param {() => any} load
 */
function from(names, load) {
  defineLazy(globalThis, Object.fromEntries(names.split(" ").map((name) => [name, () => load()[name]])), false);
}

/**
 * With one thread nothing can end the wait early. Programs use it to sleep.
 * @type {(array: Int32Array, index: number, value: number, milliseconds?: number) => string}
 */
function wait(array, index, value, milliseconds = Infinity) {
  if (array[index] !== value) return "not-equal";
  for (const due = native.now() + milliseconds; native.now() < due;) require("./loop").poll([], due - native.now());
  return "timed-out";
}

/**
 * Stands in for methods until one is called, and then loads what replaces them.
 * @type {(prototype: any, names: string, load: () => unknown) => void}
 */
function replacedBy(prototype, names, load) {
  for (const name of names.split(" ")) {
    /** @type {(this: unknown, ...args: unknown[]) => string} */
    const value = function (...args) {
      load();
      return prototype[name].apply(this, args);
    };
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  }
}

Object.assign(globalThis, require("node:timers"), {
  global: globalThis,
  /** @type {typeof import("./fetch").fetch} */
  fetch: (input, init) => require("./fetch").fetch(input, init),
  /** @param {() => void} job */
  queueMicrotask(job) {
    checkFunction(job, "callback");
    native.enqueueJob(job);
  },
});

from("process", () => ({ process: require("node:process") }));
from("console", () => ({ console: require("node:console") }));
from("crypto", () => ({ crypto: require("node:crypto").webcrypto }));
from("Intl", () => ({ Intl: require("./intl") }));
from("Atomics", () => ({ Atomics: { wait } }));
from("performance", () => require("node:perf_hooks"));
from("Buffer atob btoa", () => require("node:buffer"));
from("Blob File FormData", () => require("./blob"));
from("URL URLSearchParams", () => require("./whatwg-url"));
from("TextEncoder TextDecoder", () => require("./text-encoding"));
from("Event CustomEvent EventTarget AbortController AbortSignal DOMException", () => require("./abort"));
from("structuredClone", () => require("./structured-clone"));
from("Headers Request Response", () => require("./fetch"));
from(
  "ReadableStream ReadableStreamDefaultReader ReadableStreamDefaultController WritableStream TransformStream " +
    "ByteLengthQueuingStrategy CountQueuingStrategy TextEncoderStream TextDecoderStream",
  () => require("node:stream/web"),
);

// QuickJS's own methods ignore their options, and compare by code point.
replacedBy(Number.prototype, "toLocaleString", () => require("./intl/numbers"));
replacedBy(BigInt.prototype, "toLocaleString", () => require("./intl/numbers"));
replacedBy(Date.prototype, "toLocaleString toLocaleDateString toLocaleTimeString", () => require("./intl/dates"));
replacedBy(String.prototype, "localeCompare", () => require("./intl/collator"));

Object.assign(Error, {
  stackTraceLimit: 10,
  /** @param {object} target */
  captureStackTrace(target) {
    const frames = String(new Error().stack).split("\n").slice(2);
    const value = [Error.prototype.toString.call(target), ...frames].join("\n");
    Object.defineProperty(target, "stack", { value, writable: true, configurable: true });
  },
});

for (const name of ["dispose", "asyncDispose"])
  Object.defineProperty(Symbol, name, { value: Symbol.for(`nodejs.${name}`) });
