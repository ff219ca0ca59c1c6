// Builds all of the package but bin/node, and prints the licences of the npm packages that went in.
//
//   node build/main.mjs COMPILER FOLDER PREFIX
import { readdirSync, readFileSync } from "node:fs";
import { Output } from "./bytecode.mjs";
import { buildLibrary } from "./library.mjs";
import { buildPi } from "./pi.mjs";

const [compiler, folder, prefix] = process.argv.slice(2);
const output = new Output(compiler, folder, prefix);
const inputs = [...(await buildLibrary(output)), ...(await buildPi(output))];

const packages = new Set(inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
for (const root of [...packages].sort()) {
  const { name, version, license } = JSON.parse(readFileSync(`${root}/package.json`, "utf8"));
  console.log(`==== ${name} ${version} (${license ?? "see below"})\n`);
  for (const file of readdirSync(root))
    if (/^(licen[cs]e|notice)/i.test(file)) console.log(readFileSync(`${root}/${file}`, "utf8"));
}
