const { deserialize, serialize } = require("@ungap/structured-clone");

/** @param {unknown} value */
exports.structuredClone = function structuredClone(value) {
  try {
    return deserialize(serialize(value));
  } catch (error) {
    throw error instanceof TypeError ? new DOMException(error.message, "DataCloneError") : error;
  }
};
