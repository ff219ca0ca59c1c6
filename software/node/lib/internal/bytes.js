const { invalidType } = require("./errors");

/**
 * Encodes a string, or views binary data without copying it.
 * @param {unknown} data
 * @param {BufferEncoding | null} [encoding]
 * @returns {Buffer}
 */
exports.toBuffer = function toBuffer(data, encoding) {
  if (typeof data === "string") return Buffer.from(data, encoding ?? "utf8");
  if (ArrayBuffer.isView(data)) return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return Buffer.from(data);
  throw invalidType("data", "of type string or an instance of Buffer, TypedArray, or DataView", data);
};

/**
 * Gives bytes as the string that an encoding asks for, or else as a Buffer.
 * @param {Uint8Array} bytes
 * @param {BufferEncoding | "buffer" | null} [encoding]
 * @returns {any}
 */
exports.present = function present(bytes, encoding) {
  const buffer = exports.toBuffer(bytes);
  return encoding && encoding !== "buffer" ? buffer.toString(encoding) : buffer;
};
