put() { mkdir -p "$(dirname "$1")" && printf '%b' "$2" >"$1"; }
put node_modules/old/package.json '{"main": "lib/start"}'
put node_modules/old/lib/start.js 'exports.name = "old"; exports.inner = require("inner"); console.log("old ran")'
put node_modules/old/node_modules/inner/index.js 'module.exports = "inner"'
put node_modules/@s/dual/package.json '{"name": "@s/dual", "exports": {".": {"import": "./m.mjs", "require": "./c.cjs"}, "./f/*": "./files/*.js"}}'
put node_modules/@s/dual/m.mjs 'export default "esm"; export const n = 1'
put node_modules/@s/dual/c.cjs 'module.exports = "cjs"'
put node_modules/@s/dual/files/x.js 'module.exports = {...require("old")}'
put data.json '\xef\xbb\xbf{"a": 1}'
put a.js 'exports.early = 1; exports.b = require("./b"); exports.late = 2'
put b.js '\xef\xbb\xbfmodule.exports = Object.keys(require("./a.js"))\r\n// no final newline'
put 'with space/é.mjs' 'console.log("first"); export const url = import.meta.url.split("/").slice(-2)'
put typed/package.json '{"type": "module", "imports": {"#data": "./value.js"}}'
put typed/value.js 'export default await Promise.resolve(7)'
put typed/main.js 'import value from "#data"; console.log(value)'
put detected.js 'import {sep} from "node:path"; console.log(sep)'

put main.cjs '#!/usr/bin/env node
console.log(require("old"), require("@s/dual"), require("@s/dual/f/x").name, require("./data"), require("./a"), require.main === module);
console.log(require("./node_modules/@s/dual/m.mjs").n, require.resolve("old").endsWith("/old/lib/start.js"), process.argv.slice(2));
for (const name of ["none", "./none", "@s/dual/c.cjs", "node:none"]) try { require(name) } catch (e) { console.log(e.code) }
import("@s/dual").then((m) => console.log(m.default));'
node main.cjs --flag 'two words'

put main.mjs 'import {url} from "./with space/é.mjs";
import old, {name} from "old";
import dual from "@s/dual";
import {inner} from "@s/dual/f/x";
import data from "./data.json" with {type: "json"};
import fs, {readFileSync} from "fs";
import {createRequire} from "module";
process.nextTick(() => console.log("tick"));
await 0;
console.log(url, old.name, name, dual, inner, data, fs.readFileSync === readFileSync, createRequire(import.meta.url)("old") === old);
console.log(await import("./a").catch((e) => e.code));'
node main.mjs
node typed/main.js
node detected.js
ln -s typed/main.js link.js && node link.js
put 'c#/what?/100%25.mjs' 'import "./a%20b.mjs?query#hash"; console.log(import.meta.filename.split("/").slice(-3))'
put 'c#/what?/a b.mjs' 'console.log(import.meta.url.split("/").slice(-3))'
node 'c#/what?/100%25.mjs'
node -e 'import("./data.json", {with: {type: "json"}}).then((json) => console.log(json.default))'
