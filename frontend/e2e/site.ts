import { once } from "node:events";
import { createServer } from "node:http";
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
  private readonly files = sirv(siteFolder, { etag: true });
  private readonly listener = createServer((request, response) => {
    const path = request.url.startsWith(`${subPath}/`) ? request.url.slice(subPath.length) : `/../${request.url}`;
    this.requests.push(`${request.method} ${path}`);
    if (this.failing?.test(path)) return response.writeHead(503).end();
    this.files(Object.assign(request, { url: path }), response);
  });

  async start() {
    await once(this.listener.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.listener.address() as AddressInfo).port}${subPath}`;
    return this;
  }

  stop() {
    this.listener.closeAllConnections();
    this.listener.close();
  }
}
