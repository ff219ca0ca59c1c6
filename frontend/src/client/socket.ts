import { delay, throwIfAborted, waitForEvent } from "abort-controller-x";
import type { FetchTransport } from "nice-grpc-web";

type Transport = ReturnType<typeof FetchTransport>;
type Call = Parameters<Transport>[0];

const maxBuffered = 1 << 20;
const messageFollows = 0;
const endOfRequests = 1;

/**
 * Carries a call over grpc-web's WebSocket protocol, since browsers cannot stream a request any other way.
 *
 * nice-grpc-web's own transport sends without looking at the socket's buffer, so an upload would be read into memory
 * whole and show as done before it had left.
 */
export const socketTransport: Transport = async function* (call) {
  throwIfAborted(call.signal);
  const socket = new WebSocket(call.url.replace(/^http/, "ws"), "grpc-websockets");
  socket.binaryType = "arraybuffer";
  const received = new ReadableStream<Uint8Array>({
    start(stream) {
      socket.onmessage = (event: MessageEvent<ArrayBuffer>) => stream.enqueue(new Uint8Array(event.data));
      // An unclean close is no error here, which would discard queued messages: the missing status reports it.
      socket.onclose = () => stream.close();
      call.signal.addEventListener("abort", () => stream.error(call.signal.reason));
    },
  }).getReader();
  const finished = new AbortController();
  send(socket, call, finished.signal).catch(() => socket.close());
  try {
    for (let next = await received.read(); !next.done; next = await received.read()) {
      yield { type: "data", data: next.value };
    }
  } finally {
    finished.abort();
    socket.onmessage = socket.onclose = null;
    socket.close();
    throwIfAborted(call.signal);
  }
};

async function send(socket: WebSocket, { metadata, body }: Call, signal: AbortSignal) {
  await waitForEvent(signal, socket, "open");
  const headers = [...metadata].map(([name, values]) => `${name}: ${values.join()}\r\n`);
  socket.send(new TextEncoder().encode(headers.join("")));
  for await (const message of body) {
    if (socket.readyState !== WebSocket.OPEN) return;
    const frame = new Uint8Array(1 + message.length);
    frame[0] = messageFollows;
    frame.set(message, 1);
    socket.send(frame);
    while (socket.bufferedAmount > maxBuffered) await delay(signal, 5);
  }
  socket.send(Uint8Array.of(endOfRequests));
}
