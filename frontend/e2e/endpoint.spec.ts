import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { openOnServer, test as base } from "./fixtures";
import { Server } from "./server";

const test = base.extend({
  node: async ({ scratch, site }, use) => {
    const server = new Server(["--data", join(scratch, "data"), "--allow-origin", new URL(site.url).origin]);
    await use(server);
    await server.stop("SIGKILL");
  },
});

test("a site that was built for a server on another origin works with it", async ({ page, scratch, server, site }) => {
  const folder = join(scratch, "site");
  await promisify(execFile)("node_modules/.bin/vite", ["build", "--outDir", folder], {
    cwd: join(import.meta.dirname, ".."),
    env: { ...process.env, VITE_DORMOUSE_ENDPOINT: server.url },
  });
  site.publish(folder);
  const terminal = await openOnServer(page, site.url, server.token);
  await terminal.type("echo $((6 * 7))\n");
  await terminal.showsLine("42");
});
