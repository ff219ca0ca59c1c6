const { exec, execFile, execFileSync, execSync, spawn, spawnSync } = require("child_process");
const { once } = require("events");
const fs = require("fs");
const { promisify } = require("util");
const log = console.log;
const summary = ({ status, signal, stdout, stderr, error }) => log(status, signal, stdout, stderr, error?.code);

summary(
  spawnSync("sh", ["-c", "cat; echo $0 $A >&2; exit 3", "name"], {
    input: "in",
    encoding: "utf8",
    env: { ...process.env, A: 1 },
  }),
);
summary(spawnSync("sh", ["-c", "kill -KILL $$"]));
summary(spawnSync("no-such-program"));
summary(spawnSync("sleep", ["100"], { timeout: 20, encoding: "utf8" }));
summary(spawnSync("echo", ["inherited"], { stdio: "inherit" }));
summary(spawnSync("true", { cwd: "none" }));
log(spawnSync("yes", { maxBuffer: 100 }).error.code, spawnSync("cat", { input: Buffer.alloc(500000) }).stdout.length);
log(execSync("pwd", { cwd: "/" }).toString(), execFileSync("printf", ["%s", "a b"], { encoding: "utf8" }));
log(execSync("yes | head -1").toString());
fs.writeFileSync("plain", "echo no interpreter line $1", { mode: 0o755 });
log(execFileSync("./plain", ["x"]).toString());
try {
  execSync("echo bad >&2; exit 2", { stdio: "pipe" });
} catch (error) {
  log(error.status, error.message);
}

(async () => {
  const cat = spawn("cat");
  let size = 0;
  cat.stdout.on("data", (chunk) => (size += chunk.length));
  cat.stdin.end(Buffer.alloc(1 << 20));
  log(await once(cat, "close"), size);

  const group = spawn("sh", ["-c", "sleep 100 & echo started; wait"], {
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  await once(group.stdout, "data");
  process.kill(-group.pid, "SIGKILL");
  log(await once(group, "close"), group.stdin, group.kill());

  const missing = spawn("no-such-program", ["x"]);
  const [error] = await once(missing, "error");
  log(error.message, error.spawnargs, missing.pid);

  log(await promisify(exec)("echo out; echo err >&2"));
  log(
    await promisify(execFile)("sh", ["-c", "echo no >&2; exit 4"]).catch(({ code, stderr, message }) => [
      code,
      stderr,
      message,
    ]),
  );
  log(await promisify(execFile)("sleep", ["100"], { timeout: 10 }).catch(({ killed, signal }) => [killed, signal]));
  log(await promisify(execFile)("sleep", ["100"], { signal: AbortSignal.timeout(10) }).catch(({ name }) => name));
  log(
    await Promise.all(
      [1, 2, 3, 4].map(async (code) => (await once(spawn(`exit ${code}`, { shell: true }), "exit"))[0]),
    ),
  );

  const alive = setInterval(() => {}, 1000);
  process.once("SIGUSR2", (name) => log(name, clearInterval(alive)));
  process.kill(process.pid, "SIGUSR2");
})();
