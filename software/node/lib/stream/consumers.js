const { toBuffer } = require("../internal/bytes");

/** @typedef {AsyncIterable<unknown>} Source */

/** @param {Source} source */
async function buffer(source) {
  const chunks = [];
  for await (const chunk of source) chunks.push(toBuffer(chunk));
  return Buffer.concat(chunks);
}

const text = async (/** @type {Source} */ source) => new TextDecoder().decode(await buffer(source));

module.exports = {
  buffer,
  text,
  json: async (/** @type {Source} */ source) => JSON.parse(await text(source)),
  arrayBuffer: async (/** @type {Source} */ source) => (await buffer(source)).buffer,
  blob: async (/** @type {Source} */ source) => new Blob([await buffer(source)]),
};
