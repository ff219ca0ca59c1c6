// Bundles Pi and its ACP adapter from their pinned packages.
import { cpSync, readFileSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { bundling } from "./bytecode.mjs";
import { builtins } from "./library.mjs";

const home = path.join(import.meta.dirname, "..");
const installed = (/** @type {string} */ file) => path.join(home, "node_modules", file);
const standin = (/** @type {string} */ name) => path.join(home, "pi/standins", `${name}.mjs`);
const agent = "@mariozechner/pi-coding-agent";

/**
 * Every change to Pi's own source: a file, a pattern that must be found in it, and its replacement.
 * @param {string} prefix
 * @returns {[string, RegExp, string][]}
 */
const edits = (prefix) => [
  // Pi has a mode for running as a single bundle, which it takes to mean Bun.
  [`${agent}/dist/config.js`, /isBunBinary = .*/, "isBunBinary = true;"],
  [`${agent}/dist/config.js`, /return dirname\(process\.execPath\)/, `return ${JSON.stringify(`${prefix}/share/pi`)}`],
  // The tools that Pi would download are native programs, which cannot run here.
  [`${agent}/dist/utils/tools-manager.js`, /if \(isOfflineModeEnabled\(\)\)/, "if (true)"],
  // Watching by timer would keep an idle VM awake.
  [`${agent}/dist/utils/fs-watch.js`, /watch\(path, listener\)/, "watch(path, { persistent: false }, listener)"],
  [
    "@mariozechner/pi-tui/dist/components/markdown.js",
    /$/,
    `\nimport { renderIncrementally } from ${JSON.stringify(path.join(home, "pi/markdown.mjs"))};\nrenderIncrementally(Markdown);`,
  ],
  // QuickJS has no /v flag.
  [
    "@mariozechner/pi-tui/dist/utils.js",
    /const rgiEmojiRegex = .*/,
    `import { rgiEmojiRegex } from ${JSON.stringify(standin("emoji"))};`,
  ],
  ["@mariozechner/pi-tui/dist/utils.js", /\/v;/g, "/u;"],
  ["@mariozechner/pi-ai/dist/utils/oauth/anthropic.js", /"node:http"/, JSON.stringify(standin("callback-server"))],
  ["@mariozechner/pi-ai/dist/utils/oauth/openai-codex.js", /"node:http"/, JSON.stringify(standin("callback-server"))],
  [
    "@mariozechner/pi-ai/dist/providers/register-builtins.js",
    /=> import\(specifier\)/,
    '=> Promise.reject(new Error("Amazon Bedrock needs HTTP/2 sockets, which this VM lacks"))',
  ],
];

/**
 * @param {string} prefix
 * @returns {import("esbuild").Plugin}
 */
function adapt(prefix) {
  return {
    name: "adapt",
    setup(plugin) {
      plugin.onResolve({ filter: /^cli-highlight$/ }, () => ({ path: standin("highlight") }));
      plugin.onResolve({ filter: /^jiti\/static$/ }, () => ({ path: standin("jiti") }));
      // Pi unzips only what it downloads for Windows.
      plugin.onResolve({ filter: /^extract-zip$/ }, () => ({ path: "extract-zip", namespace: "absent" }));
      plugin.onLoad({ filter: /./, namespace: "absent" }, (absent) => ({
        contents: `export default () => { throw new Error("${absent.path} is not included"); };`,
      }));
      plugin.onLoad({ filter: /@mariozechner.*\.js$/ }, ({ path: file }) => {
        let contents = readFileSync(file, "utf8");
        for (const [, pattern, replacement] of edits(prefix).filter(([name]) => installed(name) === file)) {
          if (contents.search(pattern) < 0) throw new Error(`${file} no longer has ${pattern}`);
          contents = contents.replace(pattern, () => replacement);
        }
        return { contents };
      });
    },
  };
}

/** @type {import("esbuild").BuildOptions} */
const common = {
  ...bundling,
  absWorkingDir: home,
  outdir: "/",
  metafile: true,
  minify: true,
  platform: "node",
  // Optional native code, and an image library that is itself WebAssembly. Pi does without each.
  external: [...builtins, "bufferutil", "utf-8-validate", "@silvia-odwyer/photon-node"],
};

/** @param {import("./bytecode.mjs").Output} output */
export async function buildPi(output) {
  const programs = await build({
    ...common,
    entryPoints: { pi: "./pi/main.mjs", "pi-acp": installed("pi-acp/dist/index.js") },
    format: "esm",
    splitting: true,
    outExtension: { ".js": ".mjsc" },
    banner: { js: "const require = process.getBuiltinModule;" },
    plugins: [adapt(output.prefix)],
  });
  for (const { path: file, text } of programs.outputFiles ?? []) output.compile("module", `lib/pi${file}`, text);

  const lazy = await build({
    ...common,
    entryPoints: {
      highlight: "cli-highlight",
      jiti: installed("jiti/dist/jiti.cjs"),
      babel: installed("jiti/dist/babel.cjs"),
    },
    format: "cjs",
    outExtension: { ".js": ".jsc" },
  });
  for (const { path: file, text } of lazy.outputFiles ?? []) output.commonjs(`lib/pi${file}`, text);

  for (const name of ["pi", "pi-acp"]) {
    output.write(
      `bin/${name}`,
      `#!${output.prefix}/bin/node\nimport("${output.prefix}/lib/pi/${name}.mjsc");\n`,
      0o755,
    );
  }
  const assets = [
    "package.json",
    "README.md",
    "CHANGELOG.md",
    "docs",
    "examples",
    "dist/modes/interactive/theme",
    "dist/core/export-html",
  ];
  for (const asset of assets) {
    const filter = (/** @type {string} */ file) => !/\.(map|d\.ts|png|wasm)$|\/doom-overlay$/.test(file);
    cpSync(installed(`${agent}/${asset}`), path.join(output.folder, "share/pi", path.basename(asset)), {
      recursive: true,
      filter,
    });
  }
  return [programs, lazy].flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {}));
}
