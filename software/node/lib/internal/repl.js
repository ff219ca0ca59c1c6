// A plain read-eval-print loop. The terminal's own line discipline does the editing.
const readline = require("node:readline");
const { inspect } = require("node:util");
const native = require("./native");

const unfinished = /unexpected end of|unexpected token in expression: ''|^expecting /;

exports.start = function start() {
  require("./commonjs").exposeGlobals("[repl]");
  console.log("QuickJS, with a part of Node's API. Ctrl-D or .exit ends it.");
  const lines = readline.createInterface({ input: process.stdin, output: process.stdout });
  const colors = process.stdout.isTTY;
  const report = (/** @type {unknown} */ error) =>
    console.log(`Uncaught ${error instanceof Error ? String(error) : inspect(error)}`);
  let source = "";
  process.on("uncaughtException", report);
  lines.on("line", (line) => {
    if (line === ".exit") return lines.close();
    source += `${line}\n`;
    try {
      if (source.trim()) console.log(inspect(native.runScript(source, "[repl]"), { colors }));
      source = "";
    } catch (error) {
      // An empty line gives up on an unfinished statement.
      if (!line || !(error instanceof SyntaxError && unfinished.test(error.message))) {
        report(error);
        source = "";
      }
    }
    lines.setPrompt(source ? "... " : "> ");
    lines.prompt();
  });
  lines.prompt();
};
