import type { Download } from "./protocol";

/** A download that has received nothing for so many milliseconds has failed. */
const stallLimit = 30_000;
const reportInterval = 100;

/** Fetches the site's static files. It reports progress and failures, and never gives up on a file. */
export class Downloads {
  private readonly active = new Set<Download>();
  private retried = Promise.withResolvers<void>();
  private reportDue = false;

  constructor(private readonly report: (downloads: Download[]) => void) {}

  /** Tries every failed download again. */
  retry() {
    this.retried.resolve();
    this.retried = Promise.withResolvers();
  }

  /** Resolves with what `accept` makes of the file. If that throws, the download has failed too. */
  async fetch<T>(
    name: string,
    url: string,
    cache: RequestCache,
    accept: (file: Uint8Array<ArrayBuffer>) => T | Promise<T>,
  ): Promise<T> {
    const state: Download = { name, loaded: 0, total: 0 };
    this.active.add(state);
    for (; ; cache = "reload") {
      try {
        this.update(state, { loaded: 0, error: undefined });
        const result = await accept(await this.attempt(state, url, cache));
        this.active.delete(state);
        this.update(state, {});
        return result;
      } catch (error) {
        this.update(state, { error: error instanceof Error ? error.message : String(error) });
        await this.retried.promise;
      }
    }
  }

  private async attempt(state: Download, url: string, cache: RequestCache) {
    const stalled = new AbortController();
    const watch = () => setTimeout(() => stalled.abort(new Error("the connection stalled")), stallLimit);
    let timer = watch();
    try {
      const response = await fetch(url, { cache, signal: stalled.signal });
      if (!response.ok || !response.body) throw new Error(`the site answered ${response.status}`);
      state.total = Number(response.headers.get("Content-Length"));
      const chunks: Uint8Array[] = [];
      const reader = response.body.getReader();
      for (let chunk; (chunk = (await reader.read()).value);) {
        chunks.push(chunk);
        clearTimeout(timer);
        timer = watch();
        this.update(state, { loaded: state.loaded + chunk.length });
      }
      return concat(chunks);
    } finally {
      clearTimeout(timer);
    }
  }

  private update(state: Download, change: Partial<Download>) {
    Object.assign(state, change);
    if (this.reportDue) return;
    this.reportDue = true;
    setTimeout(() => {
      this.reportDue = false;
      this.report(byName(this.active));
    }, reportInterval);
  }
}

/** A Blob would do this too, but by way of another process, which is slow for a package of a thousand files. */
function concat(chunks: Uint8Array[]) {
  const whole = new Uint8Array(chunks.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

/** The files of one package show as one download. */
function byName(states: Iterable<Download>) {
  const sums = new Map<string, Download>();
  for (const { name, loaded, total, error } of states) {
    const sum = sums.get(name) ?? { loaded: 0, total: 0, error };
    sums.set(name, { name, loaded: sum.loaded + loaded, total: sum.total + total, error: sum.error ?? error });
  }
  return [...sums.values()];
}
