import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import sirv from "sirv";

/** What `make site` builds. */
const siteFolder = process.env.DORMOUSE_SITE ?? join(import.meta.dirname, "../../site");

const subPath = "/some/where";

/** A static host that knows nothing of Dormouse: the site is under a sub-path, with no special headers. */
export class Site {
  url = "";
  /** Every request, as "GET /path". */
  readonly requests: string[] = [];
  /** Paths that it answers with 503. */
  failing?: RegExp;
  /** Until this resolves, the image's large files stop halfway. */
  held?: Promise<unknown>;
  private files = sirv(siteFolder, { etag: true });
  private readonly listener = createServer((request, response) => {
    const path = request.url.startsWith(`${subPath}/`) ? request.url.slice(subPath.length) : `/../${request.url}`;
    this.requests.push(`${request.method} ${path}`);
    if (this.failing?.test(path)) return response.writeHead(503).end();
    if (this.held && path.startsWith("/image/")) return void this.sendInHalves(path, response);
    this.files(Object.assign(request, { url: path }), response);
  });

  private async sendInHalves(path: string, response: ServerResponse) {
    const file = await readFile(join(siteFolder, path));
    response.writeHead(200, { "Content-Length": file.length }).write(file.subarray(0, file.length >> 1));
    if (file.length > 50_000) await this.held;
    response.end(file.subarray(file.length >> 1));
  }

  async start() {
    await once(this.listener.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.listener.address() as AddressInfo).port}${subPath}`;
    return this;
  }

  /** Serves another build of the pages from now on. */
  publish(folder: string) {
    this.files = sirv(folder, { etag: true });
  }

  stop() {
    this.listener.closeAllConnections();
    this.listener.close();
  }
}
