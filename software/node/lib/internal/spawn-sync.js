// Runs a child to its end, with a small loop of its own: the program's callbacks must not run meanwhile.
const native = require("./native");
const { present, toBuffer } = require("./bytes");
const { mustWait, readSome } = require("./descriptor");
const { errno } = require("./errors");
const { POLLIN, POLLOUT, poll } = require("./loop");
const signals = require("./signals");
const { failure, start } = require("./spawn");

/** @param {import("./spawn").Command} command */
exports.run = function run(command) {
  const { timeout, killSignal = "SIGTERM", maxBuffer = 1 << 20, encoding } = command.options;
  const signal = signals.signalNumber(killSignal);
  let input = toBuffer(command.options.input ?? "");
  let { pid, pipes, error } = start(command, "spawnSync");
  /** @type {Set<{fd: number, events: number, ready: () => void}>} */
  const open = new Set();
  const close = (/** @type {any} */ pipe) => open.delete(pipe) && native.close(pipe.fd);
  let deadline = timeout ? native.now() + timeout : Infinity;
  let size = 0;

  /** @param {number} cause */
  function stop(cause) {
    error ??= failure(cause, "spawnSync", command);
    deadline = Infinity;
    if (pid) native.kill(pid, signal);
    open.forEach(close);
  }

  const outputs = pipes.map((fd, index) => {
    if (fd === undefined) return null;
    /** @type {Uint8Array[]} */
    const chunks = [];
    const write = () => {
      const count = native.write(fd, input, -1);
      if (count > 0) input = input.subarray(count);
      if (count >= 0 ? !input.length : !mustWait(count)) close(pipe);
    };
    /** @type {() => unknown} */
    const read = () => {
      const bytes = readSome(fd);
      if (typeof bytes === "number" ? !mustWait(bytes) : !bytes.length) return close(pipe);
      if (typeof bytes === "number") return;
      chunks.push(bytes);
      if ((size += bytes.length) > maxBuffer) stop(errno.ENOBUFS);
    };
    const pipe = index ? { fd, events: POLLIN, ready: read } : { fd, events: POLLOUT, ready: write };
    open.add(pipe);
    return index ? chunks : null;
  });
  if (!pid) {
    open.forEach(close);
    return { error, status: null, signal: null, output: null, pid: 0, stdout: null, stderr: null };
  }

  // With SIGCHLD caught, the child's end wakes the poll.
  const stopListening = signals.listen(signals.signals.SIGCHLD, () => {});
  let ended;
  while (open.size || !(ended = native.reap(pid))) {
    for (const pipe of poll([signals.pipe(), ...open], deadline - native.now()))
      if (pipe === signals.pipe() || open.has(pipe)) pipe.ready();
    if (native.now() >= deadline) stop(errno.ETIMEDOUT);
  }
  stopListening();
  const output = outputs.map((chunks) => chunks && present(Buffer.concat(chunks), encoding));
  return {
    ...(error && { error }),
    status: ended[1] ? null : ended[0],
    signal: signals.signalName(ended[1]),
    output,
    pid,
    stdout: output[1],
    stderr: output[2],
  };
};
