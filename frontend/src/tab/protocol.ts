// What the page and the tab's Worker say to each other. browserwasm/port.go is the other end of the packets.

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

/** A file that the Worker is fetching: the kernel, or a package on its first use. */
export interface Download {
  /** What to call it on the page. Unique among the downloads in progress. */
  name: string;
  /** Bytes received. */
  loaded: number;
  /** Bytes expected, or zero if that is unknown. */
  total: number;
  /** Why it failed. Whatever needs the file keeps waiting, and carries on once a retry has fetched it. */
  error?: string;
}

/** What the page posts. */
export type ToWorker = Packet | { kind: "boot"; imageURL: string } | { kind: "retry" };

/** What the Worker posts. */
export type FromWorker = Packet | { kind: "downloads"; downloads: Download[] } | { kind: "crash"; text: string };
