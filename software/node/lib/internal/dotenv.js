// A file of its own, so that it loads only for a program that reads a .env file.
const { parse } = require("dotenv");
const { readText } = require("./resolve");

/** Variables that are set already win. */
function load(file = ".env") {
  for (const [name, value] of Object.entries(parse(readText(file)))) process.env[name] ??= value;
}

module.exports = { parse, load };
