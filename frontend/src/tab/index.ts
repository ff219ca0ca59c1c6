import { createChannel, createClient } from "nice-grpc-web";
import type { StartTab } from "../client/host";
import { VMServiceDefinition } from "../gen/dormouse/v1/service";
import type { FromWorker, ToWorker } from "./protocol";
import { PacketTransport } from "./transport";

/** A module with one function, whose result is a 128-bit vector. */
const simdProbe = Uint8Array.of(
  ...[0, 97, 115, 109, 1, 0, 0, 0],
  ...[1, 5, 1, 96, 0, 1, 123],
  ...[3, 2, 1, 0],
  ...[10, 8, 1, 6, 0, 65, 0, 253, 15, 11],
);

/** What this browser lacks to run a VM. */
export function missingFeatures(): string[] {
  const wasm = "WebAssembly" in globalThis;
  const features = {
    WebAssembly: wasm,
    "WebAssembly SIMD": !wasm || WebAssembly.validate(simdProbe),
    "Web Workers": "Worker" in globalThis,
    "compression streams": "DecompressionStream" in globalThis,
    "Promise.withResolvers": "withResolvers" in Promise,
  };
  return Object.entries(features).flatMap(([name, present]) => (present ? [] : [name]));
}

/** Starts the tab's Worker. */
export const startTab: StartTab = (events) => {
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module", name: "kernel" });
  const post = (message: ToWorker) => worker.postMessage(message);
  const packets = new PacketTransport(post);
  const crash = (text: string) => {
    worker.terminate();
    packets.fail(text);
    events.onCrash(text);
  };
  const retry = () => post({ kind: "retry" });

  worker.onerror = (event) => crash(event.message || "The kernel's script could not be loaded.");
  worker.onmessage = ({ data: message }: MessageEvent<FromWorker>) => {
    if (message.kind === "crash") return crash(message.text);
    if (message.kind !== "downloads") return packets.receive(message);
    events.onDownloads(
      message.downloads.map(({ error, ...rest }) => (error ? { ...rest, failure: { message: error, retry } } : rest)),
    );
  };
  post({ kind: "boot", imageURL: new URL("image/", document.baseURI).href });
  return createClient(VMServiceDefinition, createChannel("", packets.transport));
};
