// Lines from a stream. On a terminal, the kernel's line discipline does the editing.
const { EventEmitter, on } = require("node:events");
const { StringDecoder } = require("node:string_decoder");
const { codedError } = require("./internal/errors");

/** @typedef {NodeJS.WritableStream} Output */

class Interface extends EventEmitter {
  closed = false;
  #prompt;
  #detach;
  #partial = "";
  #afterReturn = false;
  /** @type {((line: string) => void) | undefined} */
  #asker;

  /**
   * @param {any} options a stream, or the options that hold one
   * @param {Output} [output]
   */
  constructor(options, output) {
    super();
    /** @type {NodeJS.ReadableStream} */
    this.input = options.input ?? options;
    /** @type {Output | undefined} */
    this.output = options.input ? options.output : output;
    this.#prompt = options.prompt ?? "> ";
    const decoder = new StringDecoder("utf8");
    const listeners = Object.entries({
      data: (/** @type {Buffer | string} */ chunk) =>
        this.write(typeof chunk === "string" ? chunk : decoder.write(chunk)),
      error: (/** @type {Error} */ error) => this.emit("error", error),
      end: () => {
        if (this.#partial) this.#deliver("");
        this.close();
      },
    });
    for (const [name, listener] of listeners) this.input.on(name, listener);
    // The terminal turns Ctrl-C into a signal, where Node would have read it as a key.
    const interrupt = () => this.emit("SIGINT");
    this.on("newListener", (name) => {
      if (name === "SIGINT" && "isTTY" in this.input) process.off("SIGINT", interrupt).on("SIGINT", interrupt);
    });
    this.#detach = () => {
      process.off("SIGINT", interrupt);
      listeners.forEach(([name, listener]) => this.input.off(name, listener));
    };
    options.signal?.addEventListener("abort", () => this.close());
    this.input.resume();
  }

  /** @param {string} rest the end of the line */
  #deliver(rest) {
    const [line, asker] = [this.#partial + rest, this.#asker];
    [this.#partial, this.#asker] = ["", undefined];
    if (asker) asker(line);
    else this.emit("line", line);
  }

  /** @param {string} text */
  write(text) {
    if (!text) return;
    const lines = text
      .slice(this.#afterReturn && text[0] === "\n" ? 1 : 0)
      .split(text.includes("\r") ? /\r\n?|\n/ : "\n");
    const rest = lines.pop();
    this.#afterReturn = text.endsWith("\r");
    for (const line of lines) this.#deliver(line);
    this.#partial += rest;
  }

  /** @type {(query: string, ...rest: any[]) => any} */
  question(query, ...rest) {
    if (this.closed) throw codedError("ERR_USE_AFTER_CLOSE", "readline was closed");
    const asker = (this.#asker = rest.at(-1));
    rest.at(-2)?.signal?.addEventListener("abort", () => this.#asker === asker && (this.#asker = undefined));
    this.resume().output?.write(query);
  }

  prompt() {
    this.resume().output?.write(this.#prompt);
  }

  /** @param {string} prompt */
  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  getPrompt() {
    return this.#prompt;
  }

  pause() {
    this.input.pause();
    return this;
  }

  resume() {
    if (!this.closed) this.input.resume();
    return this;
  }

  close() {
    if (this.closed) return;
    this.pause().#detach();
    this.closed = true;
    this.emit("close");
  }

  [Symbol.asyncIterator]() {
    const events = on(this, "line", { close: ["close"] });
    return (async function* () {
      for await (const [line] of events) yield line;
    })();
  }
}

/** @param {(...args: any[]) => string} sequence */
function control(sequence) {
  return (/** @type {Output} */ output, /** @type {any[]} */ ...args) => {
    const done = typeof args.at(-1) === "function" ? args.pop() : undefined;
    return output?.write(sequence(...args), done) ?? true;
  };
}

/** @type {(count: number, back: string, forward: string) => string} */
const move = (count, back, forward) => (count ? `\x1b[${Math.abs(count)}${count < 0 ? back : forward}` : "");

module.exports = {
  Interface,
  createInterface: (/** @type {[unknown, Output?]} */ ...args) => new Interface(...args),
  cursorTo: control((x, y) => (y === undefined ? `\x1b[${x + 1}G` : `\x1b[${y + 1};${x + 1}H`)),
  moveCursor: control((x, y) => move(x, "D", "C") + move(y, "A", "B")),
  clearLine: control((side) => `\x1b[${side < 0 ? 1 : side > 0 ? 0 : 2}K`),
  clearScreenDown: control(() => "\x1b[0J"),
};

require("./internal/lazy").defineLazy(module.exports, { promises: () => require("node:readline/promises") });
