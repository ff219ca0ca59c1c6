// readable-stream is Node's own implementation, less the bridges to web streams.
const stream = require("readable-stream/lib/stream");
const { unsupported } = require("./internal/errors");

const { Readable, Writable, Duplex } = stream;

/** @type {(source: ReadableStream, options?: object) => unknown} */
Readable.fromWeb = (source, options) => Readable.from(source, { objectMode: false, ...options });
Readable.toWeb = (/** @type {AsyncIterable<unknown>} */ source) => /** @type {any} */ (ReadableStream).from(source);

/** @type {(sink: WritableStream, options?: object) => unknown} */
Writable.fromWeb = (sink, options) => {
  const writer = sink.getWriter();
  /** @typedef {(error?: unknown) => void} Done */
  return new Writable({
    ...options,
    /** @type {(chunk: unknown, encoding: string, done: Done) => void} */
    write: (chunk, _encoding, done) => void writer.write(chunk).then(() => done(), done),
    final: (/** @type {Done} */ done) => void writer.close().then(() => done(), done),
  });
};

Writable.toWeb = (/** @type {import("node:stream").Writable} */ sink) =>
  new WritableStream({
    write: (chunk) =>
      new Promise((resolve, reject) => sink.write(chunk, (error) => (error ? reject(error) : resolve()))),
    close: () => stream.promises.finished(sink.end(), { readable: false }),
    abort: (reason) => void sink.destroy(reason),
  });

Duplex.fromWeb = unsupported("stream.Duplex.fromWeb");
Duplex.toWeb = unsupported("stream.Duplex.toWeb");

module.exports = stream;
