// Bundles JavaScript with esbuild and writes it out as QuickJS bytecode.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";

/** @type {import("esbuild").BuildOptions} */
export const bundling = {
  bundle: true,
  write: false,
  target: "es2023",
  legalComments: "none",
  logLevel: "error",
  tsconfigRaw: {},
  minifySyntax: true,
};

/** Where the package is built, and where guests will find it. */
export class Output {
  /**
   * @param {string} compiler the program built from host/compile.c
   * @param {string} folder
   * @param {string} prefix
   */
  constructor(compiler, folder, prefix) {
    this.compiler = compiler;
    this.folder = folder;
    this.prefix = prefix;
  }

  /**
   * @param {string} file
   * @param {string | Uint8Array} contents
   */
  write(file, contents, mode = 0o644) {
    const target = path.join(this.folder, file);
    mkdirSync(path.dirname(target), { recursive: true });
    writeFileSync(target, contents, { mode });
  }

  /**
   * @param {"script" | "module"} kind
   * @param {string} file
   * @param {string} source
   * @param {string} name what stack traces call it; a module is also found by it
   */
  compile(kind, file, source, name = path.join(this.prefix, file)) {
    this.write(file, execFileSync(this.compiler, [kind, name], { input: source, maxBuffer: Infinity }));
  }

  /**
   * Compiles CommonJS to a function of `module`, `require` and `exports`.
   * @param {string} file
   * @param {string} source
   * @param {string} [name]
   */
  commonjs(file, source, name) {
    this.compile("script", file, `(function (module, require, exports) {${source}\n})`, name);
  }
}
