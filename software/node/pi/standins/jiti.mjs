// jiti, loaded with the first extension. Its compiler loads only if that extension is not in jiti's cache.
import { createRequire } from "node:module";

/**
 * @param {string} id
 * @param {import("jiti").JitiOptions} options
 */
export function createJiti(id, options) {
  const require = createRequire(import.meta.filename);
  const transform = (/** @type {unknown} */ job) => require("./babel.jsc")(job);
  const onError = (/** @type {unknown} */ error) => {
    throw error;
  };
  const nativeImport = (/** @type {string} */ specifier) => import(specifier);
  return require("./jiti.jsc")(id, { transform, ...options }, { onError, nativeImport, createRequire });
}
