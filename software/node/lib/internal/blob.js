const { Blob } = require("fetch-blob");
const { File } = require("fetch-blob/file.js");
const { FormData, formDataToBlob } = require("formdata-polyfill/esm.min.js");

module.exports = { Blob, File, FormData, formDataToBlob };
