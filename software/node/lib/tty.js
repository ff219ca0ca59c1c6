const native = require("./internal/native");
const { BlockingWriter, Reader } = require("./internal/descriptor-streams");
const { check } = require("./internal/errors");
const { listen, signals } = require("./internal/signals");

class ReadStream extends Reader {
  isTTY = true;
  isRaw = false;

  /** @param {unknown} raw */
  setRawMode(raw) {
    check(native.setRawMode(this.fd, Boolean(raw)), "setRawMode");
    this.isRaw = Boolean(raw);
    return this;
  }
}

class WriteStream extends BlockingWriter {
  columns = 0;
  rows = 0;
  isTTY = true;

  /** @param {number} fd */
  constructor(fd) {
    super(fd);
    [this.columns, this.rows] = check(native.windowSize(fd), "ioctl");
    listen(signals.SIGWINCH, () => {
      const size = native.windowSize(fd);
      if (typeof size === "number" || String(size) === String(this.getWindowSize())) return;
      [this.columns, this.rows] = size;
      this.emit("resize");
    });
  }

  /** @returns {number[]} */
  getWindowSize() {
    return [this.columns, this.rows];
  }

  getColorDepth({ NO_COLOR, COLORTERM = "", TERM = "" } = process.env) {
    if (NO_COLOR || TERM === "dumb") return 1;
    return /truecolor|24bit/.test(COLORTERM) ? 24 : TERM.includes("256") ? 8 : 4;
  }

  hasColors(count = 16) {
    return count <= 2 ** this.getColorDepth();
  }
}

for (const name of /** @type {const} */ (["cursorTo", "moveCursor", "clearLine", "clearScreenDown"])) {
  Object.assign(WriteStream.prototype, {
    [name](/** @type {unknown[]} */ ...args) {
      return /** @type {Function} */ (require("node:readline")[name])(this, ...args);
    },
  });
}

module.exports = { isatty: (/** @type {number} */ fd) => native.isatty(fd) > 0, ReadStream, WriteStream };
