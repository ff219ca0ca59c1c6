// A plain read-eval-print loop. The terminal's own line discipline does the editing.
const readline = require("node:readline");
const { inspect } = require("node:util");
const native = require("./native");

/**
 * The ways to read what was typed, best first: braces are an object before they are a block, and
 * `await` needs a function, outside which its variables must stay.
 * @param {string} source
 */
function readingsOf(source) {
  const expression = source.replace(/^\s*(const|let|var)\b/, "").replace(/;\s*$/, "\n");
  return [
    ...(/^\s*\{[^]*\}\s*$/.test(source) ? [{ script: `(${source})`, awaits: false }] : []),
    { script: source, awaits: false },
    ...(/\bawait\b/.test(source)
      ? [`(${expression})`, `{${source}}`].map((body) => ({ script: `(async () => ${body})()`, awaits: true }))
      : []),
  ];
}

/**
 * Compiles a script without running it. A function's body declares nothing outside itself.
 * @param {string} script
 * @returns {"valid" | "invalid" | "unfinished"}
 */
function judge(script) {
  try {
    native.runScript(`(function () {${script}})`, "[repl]");
    return "valid";
  } catch (error) {
    const { message, stack = "" } = /** @type {Error} */ (error);
    const atEnd = Number(/\[repl\]:(\d+)/.exec(stack)?.[1]) === script.split("\n").length;
    return atEnd || /unexpected end of/.test(message) ? "unfinished" : "invalid";
  }
}

exports.start = async function start() {
  require("./commonjs").exposeGlobals("[repl]");
  console.log("QuickJS, with a part of Node's API. Ctrl-D or .exit ends it.");
  const lines = readline.createInterface({ input: process.stdin, output: process.stdout });
  const colors = process.stdout.isTTY;
  const report = (/** @type {unknown} */ error) =>
    console.log(`Uncaught ${error instanceof Error ? String(error) : inspect(error)}`);
  let source = "";
  const prompt = () => process.stdout.write(source ? "... " : "> ");
  const giveUp = () => {
    source = "";
    console.log();
    prompt();
  };
  process.on("uncaughtException", report).on("SIGINT", giveUp);
  prompt();
  for await (const line of lines) {
    if (line === ".exit") break;
    source += `${line}\n`;
    const reading = readingsOf(source).find(({ script }) => judge(script) === "valid");
    // An empty line gives up on an unfinished statement.
    if (reading || !line || judge(source) === "invalid") {
      // Only the signal's default action can end a loop.
      process.off("SIGINT", giveUp);
      try {
        const result = native.runScript(reading?.script ?? source, "[repl]");
        const value = reading?.awaits ? await result : result;
        if (source.trim()) console.log(inspect(value, { colors }));
      } catch (error) {
        report(error);
      }
      process.on("SIGINT", giveUp);
      source = "";
    }
    prompt();
  }
  process.exit();
};
