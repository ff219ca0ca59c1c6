import { createChannel, createClient } from "nice-grpc-web";
import type { Client } from "../client/client";
import { VMServiceDefinition } from "../gen/dormouse/v1/service";
import type { Download, FromWorker, ToWorker } from "./protocol";
import { PacketTransport } from "./transport";

/** What the Worker tells the page unasked. */
interface Events {
  /** All unfinished downloads, each time one of them changes, and the way to try the failed ones again. */
  onDownloads(downloads: Download[], retry: () => void): void;
  /** The Worker has died, and its VMs with it. */
  onCrash(message: string): void;
}

/** Starts the tab's Worker. The client is usable at once: its calls wait for the kernel. */
export function startTab(events: Events): Client {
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
    if (message.kind === "crash") crash(message.text);
    else if (message.kind === "downloads") events.onDownloads(message.downloads, retry);
    else packets.receive(message);
  };
  post({ kind: "boot", imageURL: new URL("image/", document.baseURI).href });
  return createClient(VMServiceDefinition, createChannel("", packets.transport));
}
