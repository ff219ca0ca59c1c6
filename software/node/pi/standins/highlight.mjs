// cli-highlight, loaded with the first block of code to colour.
import { createRequire } from "node:module";

/** @returns {typeof import("cli-highlight")} */
const library = () => createRequire(import.meta.filename)("./highlight.jsc");

/** The block that has just closed is asked for again with each piece of the next. */
let last = { key: /** @type {unknown[]} */ ([]), coloured: "" };

/** @type {ReturnType<typeof library>["highlight"]} */
export function highlight(code, options) {
  const key = [code, options?.language, options?.theme];
  if (key.some((part, i) => part !== last.key[i])) last = { key, coloured: library().highlight(code, options) };
  return last.coloured;
}

/** @param {string} name */
export const supportsLanguage = (name) => library().supportsLanguage(name);
