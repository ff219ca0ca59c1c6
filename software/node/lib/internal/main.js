// The command line: sets up the globals, starts the program and runs the loop until it is done.
const native = require("./native");
const loop = require("./loop");

const usage = `Usage: node [options] [script.js | -] [arguments]

  -e, --eval SCRIPT      run SCRIPT
  -p, --print SCRIPT     run SCRIPT and print its value
  -r, --require MODULE   load MODULE first
  --import MODULE        load the ES module MODULE first
  -c, --check            check the script's syntax, and do not run it
  --env-file FILE        take environment variables from FILE
  --input-type TYPE      treat SCRIPT or standard input as "commonjs" or "module"
  -v, --version          print the version of Node whose API this follows
  -h, --help             print this text

This node is QuickJS, not V8. It has a part of Node's API.`;

/** Options that tune V8 or its warnings, and so have nothing to act on here. */
const ignored =
  /^--(no-(warnings|deprecation)|enable-source-maps|trace-[a-z-]+|(max.(old|semi).space|stack).size=\d+|disable-warning=.*)$/;

// Half of the C stack, which is about as many calls as Node allows.
const stackSize = 4 << 20;

/**
 * @param {string} text
 * @returns {never}
 */
function refuse(text) {
  console.error(`node: ${text}`);
  return process.exit(9);
}

/** @type {{source?: string, print: boolean, check: boolean, type?: string, preload: string[], imports: string[], envFiles: string[]}} */
const options = { print: false, check: false, preload: [], imports: [], envFiles: [] };

/** @param {string[]} args what follows the options is left in it */
function takeOptions(args) {
  while (args[0]?.startsWith("-") && args[0] !== "-") {
    const arg = /** @type {string} */ (args.shift());
    if (arg === "--") break;
    const [, name = arg, inline] = /^(--[^=]+)=(.*)$/s.exec(arg) ?? [];
    const value = () => inline ?? args.shift() ?? refuse(`${name} requires an argument`);
    if (name === "-e" || name === "--eval") options.source = value();
    else if (name === "-p" || name === "--print" || name === "-pe") {
      options.print = true;
      if (inline ?? (args.length && args[0] !== "-e")) options.source = value();
    } else if (name === "-r" || name === "--require") options.preload.push(value());
    else if (name === "--import") options.imports.push(value());
    else if (name === "--env-file") options.envFiles.push(value());
    else if (name === "-c" || name === "--check") options.check = true;
    else if (name === "--input-type") options.type = value();
    else if (["-v", "--version", "-h", "--help"].includes(name)) {
      console.log(name.includes("v") ? process.version : usage);
      process.exit(0);
    } else if (!ignored.test(arg)) refuse(`bad option: ${arg}`);
  }
}

/** @param {string[]} args */
function runProgram(args) {
  const { checkSyntax, runFile, runSource } = require("./commonjs");
  if (options.source !== undefined) return runSource(options.source, "[eval]", options);
  if (args.length && args[0] !== "-") {
    process.argv[1] = require("node:path").resolve(args[0]);
    return runFile(process.argv[1], options);
  }
  if (!args.length && native.isatty(0)) return require("./repl").start();
  const source = native.decodeUtf8(require("./descriptor").readAll(0));
  return options.check ? checkSyntax(source, "[stdin]", options.type) : runSource(source, "[stdin]", options);
}

function start() {
  const args = native.argv.slice(1);
  takeOptions(process.env.NODE_OPTIONS?.match(/("[^"]*"|\S)+/g)?.map((arg) => arg.replaceAll('"', "")) ?? []);
  takeOptions(args);
  process.execArgv = native.argv.slice(1, native.argv.length - args.length);
  process.argv = [process.execPath, ...args];
  for (const file of options.envFiles.reverse()) process.loadEnvFile(file);
  for (const name of options.preload) require("node:module").createRequire(`${process.cwd()}/[preload]`)(name);
  if (options.imports.length) require("./esm").importAll(options.imports, () => runProgram(args));
  else runProgram(args);
}

/** @param {(name: string) => any} load */
module.exports = function main(load) {
  native.setStackSize(stackSize);
  require("./builtins").setLoader(load);
  require("./globals");
  native.setHooks({
    resolve: (specifier, parent) => require("./esm").resolve(specifier, parent),
    load: (name) => require("./esm").load(name),
    evaluate: (name) => require("./esm").evaluate(name),
    describe: (name, meta) => require("./esm").describe(name, meta),
    rejected: (promise, reason) => loop.rejections.set(promise, reason),
    handled: (promise) => loop.rejections.delete(promise),
  });
  loop.invoke(start);
  do {
    loop.run();
    loop.invoke(() => process.emit("beforeExit", Number(process.exitCode ?? 0)));
  } while (loop.alive());
  loop.invoke(() => process.exit());
};
