import { expect, type Page } from "@playwright/test";

/** Records all that the page's terminals draw, which is more than their scrollback keeps, as it is decoded. */
export function recordOutput(page: Page) {
  return page.addInitScript(() => {
    const decode = TextDecoder.prototype.decode;
    globalThis.drawn = [];
    TextDecoder.prototype.decode = function (bytes, options) {
      const text = decode.call(this, bytes, options);
      if (options?.stream) globalThis.drawn.push(text);
      return text;
    };
  });
}

/** Checks that the numbers which the pattern finds in the record are 1 to `last`, each once and in order. */
export async function expectCounted(page: Page, pattern: RegExp, last: number) {
  const found = await page.evaluate((pattern) => {
    const numbers = Array.from(globalThis.drawn.join("").matchAll(pattern), (match) => Number(match[1]));
    return { count: numbers.length, firstOutOfPlace: numbers.find((number, i) => number !== i + 1) };
  }, pattern);
  expect(found).toEqual({ count: last, firstOutOfPlace: undefined });
}
