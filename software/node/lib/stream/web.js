const streams = require("web-streams-polyfill");

class TextEncoderStream extends streams.TransformStream {
  constructor() {
    super({ transform: (text, output) => output.enqueue(new TextEncoder().encode(text)) });
  }
}

class TextDecoderStream extends streams.TransformStream {
  /** @param {ConstructorParameters<typeof TextDecoder>} args */
  constructor(...args) {
    const decoder = new TextDecoder(...args);
    /** @type {(output: {enqueue(text: string): void}, text: string) => void} */
    const send = (output, text) => void (text && output.enqueue(text));
    super({
      transform: (bytes, output) => send(output, decoder.decode(bytes, { stream: true })),
      flush: (output) => send(output, decoder.decode()),
    });
  }
}

module.exports = { ...streams, TextEncoderStream, TextDecoderStream };
