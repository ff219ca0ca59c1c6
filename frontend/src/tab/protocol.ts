// What the page and the tab's Worker say to each other. browserwasm/port.go is the other end of the packets.

import type { Download } from "../client/host";

/** A step in one call of the API. Messages are framed as in gRPC. */
export type Packet = { call: number } & (
  | { kind: "start"; path: string }
  | { kind: "message"; data: Uint8Array }
  /** The page has no more messages. */
  | { kind: "end" }
  | { kind: "cancel" }
  /** Half a window of the other side's messages has been consumed. */
  | { kind: "credit" }
  /** The kernel's last word. */
  | { kind: "status"; code: number; text: string }
);

/** How many messages of one call either side may have sent and not had credited. */
export const windowSize = 16;

/** A Download as it can be posted. */
export type DownloadState = Omit<Download, "failure"> & { error?: string };

export type ToWorker = Packet | { kind: "boot"; imageURL: string } | { kind: "retry" };

export type FromWorker = Packet | { kind: "downloads"; downloads: DownloadState[] } | { kind: "crash"; text: string };
