import type { Client } from "./client";

/** A file that the tab is fetching: the kernel, or a package on its first use. */
export interface Download {
  /** What to call it on the page. Unique among the downloads in progress. */
  name: string;
  /** Bytes received. */
  loaded: number;
  /** Bytes expected, or zero if that is unknown. */
  total: number;
  /** Present after a failure. Whatever needs the file keeps waiting, and carries on once `retry` has fetched it. */
  failure?: { message: string; retry(): void };
}

/** What the tab's Worker tells the page unasked. */
export interface TabEvents {
  /** All unfinished downloads, each time one of them changes. */
  onDownloads(downloads: Download[]): void;
  /** The Worker has died, and its VMs with it. */
  onCrash(message: string): void;
}

/** Starts the Worker. The client is usable at once: its calls wait for the kernel. */
export type StartTab = (events: TabEvents) => Client;
