setup() {
  sources 500
  cat >count.js <<'SCRIPT'
const fs = require("fs"), path = require("path");
const counts = new Map();
for (const folder of fs.readdirSync("src"))
  for (const file of fs.readdirSync(path.join("src", folder)))
    for (const word of fs.readFileSync(path.join("src", folder, file), "utf8").match(/[a-z_]+/g))
      counts.set(word, (counts.get(word) ?? 0) + 1);
console.log(JSON.stringify([...counts].sort()));
SCRIPT
}
work() { node count.js; }
