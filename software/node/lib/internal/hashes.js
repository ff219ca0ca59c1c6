const { hmac } = require("@noble/hashes/hmac.js");
const { md5, sha1 } = require("@noble/hashes/legacy.js");
const { pbkdf2 } = require("@noble/hashes/pbkdf2.js");
const { sha224, sha256, sha384, sha512 } = require("@noble/hashes/sha2.js");
const { notSupported } = require("./errors");

/** @type {Record<string, import("@noble/hashes/utils.js").CHash>} */
const algorithms = { md5, sha1, sha224, sha256, sha384, sha512 };

/** @param {string} name */
function named(name) {
  const key = name.toLowerCase().replace("-", "");
  if (!Object.hasOwn(algorithms, key)) throw notSupported(`The digest ${name}`);
  return algorithms[key];
}

module.exports = { algorithms, named, hmac, pbkdf2 };
