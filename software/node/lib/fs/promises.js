const { FileHandle, promised } = require("../internal/file-handle");
const { constants } = require("../internal/fs-constants");
const { copying, operations, toOptions } = require("../internal/fs-sync");

/**
 * Unlike the other styles, this one also takes its data in chunks.
 * @type {(flags: string) => (file: any, data: any, options?: any) => Promise<void>}
 */
const writer = (flags) => async (file, data, given) => {
  const options = { flag: flags, ...toOptions(given) };
  const chunked =
    typeof data === "object" && !ArrayBuffer.isView(data) && (data?.[Symbol.asyncIterator] ?? data?.[Symbol.iterator]);
  if (!chunked) return promised(operations.writeFile)(file, data, options);
  const fd = file.fd ?? operations.open(file, options.flag, given?.mode);
  try {
    for await (const chunk of data) await promised(operations.writeFile)(fd, chunk, options);
  } finally {
    if (fd !== file.fd) operations.close(fd);
  }
};

const onDescriptors = /^(f.*|close|read|write|writev)$/;

module.exports = {
  ...Object.fromEntries(
    Object.entries(operations).flatMap(([name, operation]) =>
      onDescriptors.test(name) ? [] : [[name, promised(operation)]],
    ),
  ),
  constants,
  open: promised((path, flags, mode) => new FileHandle(operations.open(path, flags, mode))),
  writeFile: writer("w"),
  appendFile: writer("a"),

  /** @type {(...args: Parameters<typeof copying>) => Promise<void>} */
  async cp(...args) {
    const walk = copying(...args);
    for (let step = walk.next(); !step.done;) step = walk.next(await step.value);
  },
};
