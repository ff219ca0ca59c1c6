// Pi renders a reply's Markdown from the top for every piece that arrives, which under an interpreter
// holds up the keyboard. This renders the blocks that can no longer change just once.
import { Lexer } from "marked";

/** @typedef {{style: string, theme: object, text: string, lines: string[]}} Beginning */

/** One for each part of the message that is arriving. @type {Beginning[]} */
let beginnings = [];
const remembered = 4;

/**
 * Measures the text up to the last blank line that more text cannot reach back over: one that is
 * followed by a whole line, of a block that did not join the block before.
 * @param {string} text
 */
function settledLength(text) {
  const blocks = new Lexer().blockTokens(text.slice(0, text.lastIndexOf("\n") + 1));
  const last = blocks.slice(0, -1).findLastIndex(({ type }) => type === "space");
  const settled = blocks
    .slice(0, last + 1)
    .map(({ raw }) => raw)
    .join("");
  return text.startsWith(settled) ? settled.length : 0;
}

/**
 * Colouring a block of code costs too much to do for each piece of it, so a long one stays plain
 * until its closing fence arrives.
 * @param {string} text
 */
function endsInLongOpenFence(text) {
  if (text.length < 300) return false;
  const last = new Lexer().blockTokens(text).at(-1);
  return last?.type === "code" && last.lang && !/\n\s*(`{3,}|~{3,})\s*$/.test(last.raw);
}

/** @param {any} Markdown pi-tui's class */
export function renderIncrementally(Markdown) {
  const { render, invalidate } = Markdown.prototype;

  // As when the colours change.
  Markdown.prototype.invalidate = function () {
    beginnings = [];
    invalidate.call(this);
  };

  /** @type {(this: any, width: number) => string[]} */
  Markdown.prototype.render = function (width) {
    const { text, paddingX, paddingY, theme, defaultTextStyle } = this;
    if (this.cachedText === text && this.cachedWidth === width) return this.cachedLines;
    // A link's definition can change any block before it.
    if (paddingY || !text?.includes("\n") || /^ {0,3}\[.*\]:|\r/m.test(text)) return render.call(this, width);

    const part = (/** @type {string} */ source, colours = theme) =>
      render.call(new Markdown(source, paddingX, 0, colours, defaultTextStyle), width);
    const style = [width, paddingX, this.applyDefaultStyle("x"), defaultTextStyle?.bgColor?.("x")].join();
    const source = text.replaceAll("\t", "   ");
    const known = beginnings.find(
      (each) => each.style === style && each.theme === theme && source.startsWith(each.text),
    );
    const beginning = known ?? { style, theme, text: "", lines: [] };
    const rest = source.slice(beginning.text.length);
    const settled = rest.slice(0, settledLength(rest));
    if (settled.trim()) {
      beginning.text += settled;
      beginning.lines = beginning.lines.concat(part(settled));
    }
    if (beginning.text)
      beginnings = [beginning, ...beginnings.filter((each) => each !== beginning)].slice(0, remembered);
    const unsettled = source.slice(beginning.text.length);
    const colours = endsInLongOpenFence(unsettled) ? { ...theme, highlightCode: undefined } : theme;
    const lines = unsettled.trim() ? beginning.lines.concat(part(unsettled, colours)) : render.call(this, width);
    return Object.assign(this, { cachedText: text, cachedWidth: width, cachedLines: lines }).cachedLines;
  };
}
