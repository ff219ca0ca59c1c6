import type { Terminal } from "@xterm/xterm";

/** Lets a finger do what the mouse's wheel does, which xterm.js does not. `frame` is the element around the terminal. */
export function scrollByTouch(terminal: Terminal, frame: HTMLElement) {
  const element = terminal.element!;
  /** Where the finger was when the last whole line was scrolled. */
  let anchor = 0;
  element.addEventListener("pointerdown", (event) => (anchor = event.clientY));
  element.addEventListener("pointermove", ({ pointerType, isPrimary, clientX, clientY }) => {
    const lineHeight = element.clientHeight / terminal.rows;
    const lines = Math.trunc((anchor - clientY) / lineHeight);
    if (pointerType !== "touch" || !isPrimary || lines === 0) return;
    anchor -= lines * lineHeight;

    // A screen that is taller than its frame shows the rest of itself first.
    const { scrollTop } = frame;
    frame.scrollTop += lines * lineHeight;
    if (frame.scrollTop !== scrollTop) return;
    if (terminal.buffer.active.type === "normal") return terminal.scrollLines(lines);

    // A full-screen program has no scrollback. xterm.js tells it of a wheel, as mouse reports or as arrow keys.
    const notch = { clientX, clientY, deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE };
    for (let line = 0; line < Math.abs(lines); line++) element.dispatchEvent(new WheelEvent("wheel", notch));
  });
}
