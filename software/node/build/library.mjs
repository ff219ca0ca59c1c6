// Compiles each file of ../lib, with the npm packages that it uses, to a bytecode file of its own.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { bundling } from "./bytecode.mjs";

const root = path.join(import.meta.dirname, "../lib");

/** The names of Node's own modules, from a pinned package and not from whichever Node runs this. */
export const builtins = /** @type {string[]} */ ((await import("unenv/node/module")).builtinModules).filter(
  (name) => !/^(_|node:)/.test(name),
);

/** Leaves every `require` of another file of the library to run time, by the name that boot.js knows. */
const linkLibrary = /** @type {import("esbuild").Plugin} */ ({
  name: "link-library",
  setup(plugin) {
    plugin.onResolve({ filter: /./ }, ({ path: specifier, importer, resolveDir, kind }) => {
      if (kind === "entry-point") return undefined;
      const ours = importer.startsWith(`${root}/`);
      if (ours && specifier.startsWith("."))
        return { path: path.relative(root, path.join(resolveDir, specifier)), external: true };
      // A final slash asks for the npm package of the same name. Only the library itself may have that.
      const name = specifier.replace(/^node:/, "").replace(ours ? /^$/ : /\/$/, "");
      return builtins.includes(name) ? { path: name, external: true } : undefined;
    });
  },
});

/** Lists the functions of each of Node's modules, so that the missing ones can say that they are. */
async function catalogue() {
  const entries = builtins.map(async (name) => {
    // Programs ask whether functions such as process.send exist, so that module lists its own.
    const exports = name === "process" ? {} : await import(`unenv/node/${name}`);
    // They ask about the functions of later releases too, so those that Node 20's types lack are left out.
    const types = path.join(root, "../node_modules/@types/node", `${name}.d.ts`);
    const declared = new Set(
      existsSync(types) ? readFileSync(types, "utf8").match(/(?<=(function|class|const) )\w+/g) : [],
    );
    const functions = Object.keys(exports).filter((key) => typeof exports[key] === "function" && declared.has(key));
    return [name, [existsSync(`${root}/${name}.js`), functions.join(" ")]];
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** @param {import("./bytecode.mjs").Output} output */
export async function buildLibrary(output) {
  const files = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".js"));
  const { outputFiles = [], metafile } = await build({
    ...bundling,
    entryPoints: files.map((file) => path.join(root, file)),
    outdir: root,
    allowOverwrite: true,
    metafile: true,
    format: "cjs",
    keepNames: true,
    tsconfigRaw: { compilerOptions: { alwaysStrict: true } },
    platform: "neutral",
    mainFields: ["main"],
    alias: { "abort-controller": path.join(root, "internal/abort.js") },
    plugins: [linkLibrary],
  });
  for (const { path: file, text } of outputFiles) {
    const name = path.relative(root, file).replace(/\.js$/, "");
    const target = `lib/node/${name}.jsc`;
    // The host calls what boot.js exports, and has no `module` to give it.
    if (name === "internal/boot")
      output.compile("script", target, `(function (module) {${text}\nreturn module.exports})({})`, `node:${name}`);
    else output.commonjs(target, text, `node:${name}`);
  }
  output.commonjs("lib/node/internal/catalogue.jsc", `module.exports = ${JSON.stringify(await catalogue())}`);
  return Object.keys(metafile.inputs);
}
