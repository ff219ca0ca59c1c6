// cli-highlight, loaded with the first block of code to colour.
import { createRequire } from "node:module";

/** @returns {typeof import("cli-highlight")} */
const library = () => createRequire(import.meta.filename)("./highlight.jsc");

/** @type {ReturnType<typeof library>["highlight"]} */
export const highlight = (code, options) => library().highlight(code, options);

/** @param {string} name */
export const supportsLanguage = (name) => library().supportsLanguage(name);
