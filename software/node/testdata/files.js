const fs = require("fs");
const { pathToFileURL } = require("url");
const { pipeline } = require("stream/promises");
const log = console.log;
const failure = (run) => {
  try {
    run();
  } catch (error) {
    log(error.code, error.syscall, error.path, error.errno ? error.message : error.name);
  }
};

fs.mkdirSync("a/b/c", { recursive: true });
log(fs.mkdirSync("a/b", { recursive: true }));
fs.writeFileSync("a/né 1.txt", "héllo 🐭\r\n");
fs.appendFileSync("a/né 1.txt", Buffer.from([0xff, 0xe2, 0x82]));
log(fs.readFileSync("a/né 1.txt"), JSON.stringify(fs.readFileSync(pathToFileURL("a/né 1.txt"), "utf8")));
fs.symlinkSync("b", "a/link");
fs.writeFileSync("a/b/run", "", { mode: 0o700 });
fs.utimesSync("a/b/run", 1.5, new Date(1700000000123));
const stats = fs.statSync("a/b/run");
log(
  stats.mode.toString(8),
  stats.size,
  stats.atimeMs,
  stats.mtime,
  stats.isFile(),
  fs.lstatSync("a/link").isSymbolicLink(),
);
log(
  fs.statSync("a/b/run", { bigint: true }).size,
  fs.statSync("none", { throwIfNoEntry: false }),
  fs.existsSync("a/link/c"),
  fs.existsSync(),
);
log(
  fs.readdirSync("a"),
  fs.readdirSync("a/b", { withFileTypes: true }).map((entry) => [entry.name, entry.isDirectory()]),
);
fs.cpSync("a", "copy", { recursive: true, verbatimSymlinks: true });
log(
  fs.readlinkSync("copy/link"),
  fs.readdirSync("copy/b", { recursive: true }).sort(),
  fs.realpathSync("copy/link").endsWith("/copy/b"),
);
fs.copyFileSync("a/né 1.txt", "a/né 1.txt");
log(fs.statSync("a/né 1.txt").size);

const fd = fs.openSync("data", "w+");
log(fs.writeSync(fd, "0123456789"), fs.writeSync(fd, Buffer.from("abc"), 1, 2, 4));
const buffer = Buffer.alloc(6, ".");
log(fs.readSync(fd, buffer, 1, 4, 3), buffer.toString(), fs.readSync(fd, buffer));
fs.ftruncateSync(fd, 5);
fs.closeSync(fd);

failure(() => fs.readFileSync("none"));
failure(() => fs.readFileSync("a"));
failure(() => fs.writeFileSync("data", "", { flag: "wx" }));
failure(() => fs.mkdirSync("a"));
failure(() => fs.mkdirSync("data/x", { recursive: true }));
failure(() => fs.rmdirSync("a"));
failure(() => fs.renameSync("none", "other"));
failure(() => fs.copyFileSync("none", "other"));
failure(() => fs.readdirSync("data"));
failure(() => fs.statSync("a\0b"));
failure(() => fs.statSync({}));
failure(() => fs.writeFileSync("data", 5));
failure(() => fs.closeSync(99));

fs.readFile("data", "utf8", async (error, text) => {
  log(error, text);
  const { promises } = fs;
  await promises.rm("copy", { recursive: true });
  await promises.rm("copy", { force: true });
  log(await promises.access("copy").catch((error) => error.code));
  const handle = await promises.open("lines", "w+");
  await handle.writeFile("one\r\ntwo\n\nfour");
  log((await handle.stat()).size, (await handle.read(Buffer.alloc(3), 0, 3, 5)).buffer.toString());
  await handle.close();
  for await (const line of require("readline").createInterface({
    input: fs.createReadStream("lines", { highWaterMark: 4 }),
    crlfDelay: Infinity,
  }))
    log([line]);
  await promises.writeFile("big", Array(3000).fill("0123456789".repeat(10)));
  await pipeline(fs.createReadStream("big", { start: 5, end: 200004 }), fs.createWriteStream("part"));
  log(fs.statSync("part").size, fs.readFileSync("part", "latin1").slice(-7));
  for await (const entry of await promises.opendir("a/b/c/..")) if (entry.isFile()) log(entry.name);
  log((await promises.mkdtemp("tmp-")).length);
  await new Promise((resolve) => fs.createReadStream("none").on("error", (error) => resolve(log(error.code))));
  await promises.cp("a", "filtered", { recursive: true, filter: async (path) => !path.endsWith("/c") });
  log(fs.readdirSync("filtered/b").includes("c"));
  await promises.writeFile("chunks", ["a", "b"], { mode: 0o400 });
  await promises.appendFile("part", ["c", "d"]);
  const { promisify } = require("util");
  log(await promisify(fs.read)(fs.openSync("chunks"), Buffer.alloc(2), 0, 2, 0), await promisify(fs.exists)("part"));
  log(await new Promise((resolve) => fs.read(fs.openSync("chunks"), (_, count) => resolve(count))));
  const watcher = fs.watch("a/b/c", (event, name) => (log(event, name), watcher.close()));
  fs.mkdirSync("a/b/c/new");
});
