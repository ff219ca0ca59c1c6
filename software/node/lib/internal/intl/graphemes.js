// A file of its own, so that the Unicode tables load only for text that needs them.
module.exports = require("unicode-segmenter/grapheme");
