const log = console.log;
setTimeout(() => {
  log("timeout");
  setImmediate(() => log("immediate after timeout"));
  setTimeout(() => log("later timeout"), 20);
  process.nextTick(() => log("tick in timeout"));
  Promise.resolve().then(() => log("job in timeout"));
}, 1);
Promise.resolve().then(() => {
  log("job");
  process.nextTick(() => log("tick in job"));
  queueMicrotask(() => log("job in job"));
});
process.nextTick((a, b) => log("tick", a, b), 1, 2);
clearTimeout(+setTimeout(() => log("never"), 1));
clearImmediate(setImmediate(() => log("never")));
setTimeout(() => log("never"), 1e6).unref();
process.on("unhandledRejection", (reason) => log("unhandled", reason));
process.on("uncaughtException", (error, origin) => log("uncaught", error.message, origin));
Promise.reject("nobody");
Promise.reject("somebody").catch((reason) => log("caught", reason));

process.once("beforeExit", async () => {
  const { setTimeout: sleep } = require("timers/promises");
  let count = 0;
  await new Promise((resolve) => {
    const interval = setInterval(() => ++count === 3 && resolve(clearInterval(interval)), 1);
  });
  log(count, await sleep(1, "slept"), await require("util").promisify(setTimeout)(1, "promisified"));
  log(
    await sleep(1e6, 0, { signal: AbortSignal.timeout(1) }).catch((error) => [
      error.name,
      error.code,
      error.cause.name,
    ]),
  );
  const fired = [];
  const timers = Array.from({ length: 500 }, (_, i) => setTimeout(() => fired.push(i), 5));
  timers.forEach((timer, i) => i % 3 && clearTimeout(timer));
  await sleep(10);
  log(fired.join());
  setImmediate(() => {
    throw new Error("thrown");
  });
});
process.on("exit", (code) => log("exit", code));
process.exitCode = 3;
