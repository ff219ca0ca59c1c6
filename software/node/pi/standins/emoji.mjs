// \p{RGI_Emoji}, which QuickJS lacks.
import emojiRegex from "emoji-regex";

/** @type {RegExp | undefined} */
let whole;

export const rgiEmojiRegex = {
  test: (/** @type {string} */ text) => (whole ??= new RegExp(`^(?:${emojiRegex().source})$`)).test(text),
};
