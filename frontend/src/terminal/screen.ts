import type { IFunctionIdentifier, Terminal } from "@xterm/xterm";

/** The sequences that make xterm.js send something. Setting a private mode can, since mode 1004 reports the focus. */
const queries = {
  csi: [
    { final: "c" },
    { prefix: ">", final: "c" },
    { final: "n" },
    { prefix: "?", final: "n" },
    { intermediates: "$", final: "p" },
    { prefix: "?", intermediates: "$", final: "p" },
    { prefix: "?", final: "h" },
  ] satisfies IFunctionIdentifier[],
  dcs: { intermediates: "$", final: "q" },
  osc: [4, 10, 11, 12],
};

// A full reset leaves a hidden cursor hidden.
const fullReset = "\x1bc\x1b[?25h";

/** What `Screen` needs of xterm.js, which its headless build has too. */
type Emulator = Pick<Terminal, "write" | "resize" | "parser" | "onData" | "onBinary">;

/** Turns a shell's bytes into an xterm.js screen, and its keys into bytes. Everything happens in the order asked. */
export class Screen {
  // xterm.js's own decoder loses a character that is split after a 0x80 byte.
  private decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  /** Whether the last bytes queued, and the bytes being parsed, are a replay. */
  private queuedReplay = false;
  private parsingReplay = false;
  /** A query has been parsed in this task. Keys come in tasks of their own, so they never look like its answer. */
  private answering = false;

  constructor(private readonly emulator: Emulator) {
    const noteQuery = () => {
      this.answering = true;
      queueMicrotask(() => (this.answering = false));
      return false;
    };
    for (const id of queries.csi) emulator.parser.registerCsiHandler(id, noteQuery);
    for (const id of queries.osc) emulator.parser.registerOscHandler(id, noteQuery);
    emulator.parser.registerDcsHandler(queries.dcs, noteQuery);
  }

  /** Reports keys, pastes, the mouse, and the answers to queries that were not replayed. */
  onInput(listener: (data: Uint8Array) => void) {
    const encoder = new TextEncoder();
    this.emulator.onData((text) => {
      if (!(this.answering && this.parsingReplay)) listener(encoder.encode(text));
    });
    this.emulator.onBinary((bytes) => listener(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))));
  }

  /** Draws output. The queries in a replay were answered long ago, and a second answer would be taken for typing. */
  write(data: Uint8Array, replay: boolean, drawn?: () => void) {
    if (replay !== this.queuedReplay) this.afterDrawing(() => (this.parsingReplay = replay));
    this.queuedReplay = replay;
    this.emulator.write(this.decoder.decode(data, { stream: true }), drawn);
  }

  /** Clears everything, and sets the modes that the preamble sets. */
  reset(preamble: Uint8Array) {
    this.decoder.decode();
    this.emulator.write(fullReset);
    this.write(preamble, true);
  }

  /** Shows that nothing more can be typed. */
  hideCursor() {
    this.emulator.write("\x1b[?25l");
  }

  /** Changes the grid, once the output that was meant for the old one is drawn. */
  resize(cols: number, rows: number) {
    this.afterDrawing(() => this.emulator.resize(cols, rows));
  }

  /** Calls back when all that was written so far is drawn. */
  afterDrawing(callback: () => void) {
    this.emulator.write("", callback);
  }
}
