// The tab's Worker: it loads the kernel, and gives it an engine, downloads and the page's packets.

import { Downloads } from "./downloads";
import { Engine } from "./engine";
import kernelURL from "./kernel/kernel.wasm.gzip?url";
import "./kernel/wasm_exec.js";
import type { FromWorker, Packet, ToWorker } from "./protocol";

const post = (message: FromWorker, transfer: Transferable[] = []) => postMessage(message, { transfer });
const downloads = new Downloads((downloads) => post({ kind: "downloads", downloads }));

/** Packets wait here until the kernel listens. */
const early: Packet[] = [];
let receive = (packet: Packet) => void early.push(packet);

onmessage = ({ data: message }: MessageEvent<ToWorker>) => {
  if (message.kind === "retry") downloads.retry();
  else if (message.kind !== "boot") receive(message);
  else boot(message.imageURL).catch((error) => post({ kind: "crash", text: String(error) }));
};

/** The kernel is compressed ahead of time, since a static host cannot be relied on to do it. */
function compileKernel(file: Uint8Array<ArrayBuffer>) {
  const bytes = new Blob([file]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compileStreaming(new Response(bytes, { headers: { "Content-Type": "application/wasm" } }));
}

async function boot(imageURL: string) {
  const module = await downloads.fetch("the kernel", kernelURL, "default", compileKernel);
  const go = new Go();
  const engine = new Engine();
  const instance = await WebAssembly.instantiate(module, { ...go.importObject, engine: engine.imports });
  engine.attach(instance.exports.mem as WebAssembly.Memory);

  // browserwasm/main.go finds this.
  const dormouse = {
    engine,
    /** Fetches a file of the image. Only one that is named by its hash can come from the cache unchecked. */
    download: (name: string, file: string, hashed: boolean, intact: (bytes: Uint8Array) => boolean) =>
      downloads.fetch(name, imageURL + file, hashed ? "force-cache" : "no-cache", (bytes) => {
        if (!intact(bytes)) throw new Error("the site sent something else");
        return bytes;
      }),
    listen(listener: typeof receive) {
      receive = listener;
      // The kernel is on the stack, and is not to be entered twice.
      queueMicrotask(() => early.splice(0).forEach((packet) => listener(packet)));
    },
    send: (packet: Packet) => post(packet, packet.kind === "message" ? [packet.data.buffer] : []),
    fail: (text: string) => post({ kind: "crash", text }),
  };
  Object.assign(globalThis, { dormouse });
  await go.run(instance);
  throw new Error("The kernel has stopped; the browser's console may say why.");
}
