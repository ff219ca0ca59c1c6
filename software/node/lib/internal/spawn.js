// Starting a child, for both the waiting and the streaming forms of child_process.
const path = require("node:path");
const native = require("./native");
const { check, checkString, errno, notSupported, terseError } = require("./errors");
const { toPath } = require("./fs-sync");

/** @typedef {import("node:child_process").SpawnSyncOptions & {detached?: boolean}} Options */
/** @typedef {{file: string, argv: string[], options: Options & Record<string, any>}} Command */

/**
 * Makes sense of (file, [args], [options]).
 * @param {string} file
 * @param {any[]} rest
 * @returns {Command}
 */
function toCommand(file, ...rest) {
  const [args, options] = Array.isArray(rest[0]) || !rest[0] ? [rest[0] ?? [], rest[1] ?? {}] : [[], rest[0]];
  const argv = [
    checkString(file, "file"),
    ...args.map((/** @type {unknown} */ arg) => checkString(String(arg), "args")),
  ];
  if (!options.shell) return { file, argv: argv.with(0, options.argv0 ?? file), options };
  const shell = typeof options.shell === "string" ? options.shell : "/bin/sh";
  return { file: shell, argv: [shell, "-c", argv.join(" ")], options };
}

/**
 * Searches the child's PATH, as execvp would.
 * @param {string} file
 * @param {string} folders
 * @param {string} cwd
 */
function locate(file, folders, cwd) {
  if (file.includes("/")) return file;
  return folders
    .split(":")
    .map((folder) => path.resolve(cwd, folder, file))
    .find((each) => native.access(each, 1) === 0 && native.access(`${each}/`, 0) !== 0);
}

/**
 * @param {any} choice an entry of the stdio option
 * @param {number} index
 * @returns {{theirs: number, ours?: number, opened?: boolean}}
 */
function connect(choice, index) {
  choice ??= index < 3 ? "pipe" : "ignore";
  if (choice === "inherit") return { theirs: index };
  if (choice === "ignore") return { theirs: check(native.open("/dev/null", 2, 0), "open"), opened: true };
  if (typeof (choice.fd ?? choice) === "number") return { theirs: choice.fd ?? choice };
  if (choice !== "pipe") throw notSupported(`child_process's stdio option ${choice}`);
  const ends = check(native.pipe(), "pipe");
  const [theirs, ours] = index === 0 ? ends : ends.reverse();
  native.setNonblocking(ours);
  return { theirs, ours, opened: true };
}

/**
 * Returns the child's pid or why it did not start, and our end of each pipe in either case.
 * @param {Command} command
 * @param {string} caller
 */
function start({ file, argv, options }, caller) {
  const env = options.env ?? process.env;
  const environ = Object.entries(env).flatMap(([name, value]) =>
    value === undefined ? [] : checkString(`${name}=${value}`, "options.env"),
  );
  const cwd = options.cwd ? toPath(options.cwd) : "";
  const program = locate(file, env.PATH ?? "/usr/bin:/bin", cwd);
  const choices = Array.isArray(options.stdio) ? options.stdio : Array(3).fill(options.stdio);
  /** @type {ReturnType<typeof connect>[]} */
  const links = [];
  let pid = errno.ENOENT;
  try {
    for (let i = 0; i < Math.max(3, choices.length); i++) links.push(connect(choices[i], i));
    const fds = Int32Array.from(links, ({ theirs }) => theirs);
    const run = (/** @type {string} */ what, /** @type {string[]} */ args) =>
      native.spawn(what, args, environ, fds, cwd, Boolean(options.detached));
    if (program) pid = run(program, argv);
    if (program && pid === errno.ENOEXEC) pid = run("/bin/sh", ["/bin/sh", program, ...argv.slice(1)]);
  } catch (error) {
    for (const { ours } of links) if (ours !== undefined) native.close(ours);
    throw error;
  } finally {
    for (const { theirs, opened } of links) if (opened) native.close(theirs);
  }
  const pipes = links.map(({ ours }) => ours);
  return pid > 0 ? { pid, pipes } : { pipes, error: failure(pid, caller, { file, argv }) };
}

/**
 * @param {number} result
 * @param {string} caller
 * @param {{file: string, argv: string[]}} command
 */
function failure(result, caller, { file, argv }) {
  return Object.assign(terseError(result, `${caller} ${file}`), { path: file, spawnargs: argv.slice(1) });
}

module.exports = { toCommand, start, failure };
