import { test as base, expect, type Page } from "@playwright/test";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Relay } from "./relay";
import { Server } from "./server";
import { Site } from "./site";
import { Terminal } from "./terminal";

export { expect };

/** The two pages: a VM on the server, and one in the tab, loaded from the static site. */
export const modes = ["actor", "browser"] as const;
type Mode = (typeof modes)[number];

interface Fixtures {
  /** A folder that is removed after the test. */
  scratch: string;
  /** A server of this test's own, not yet started. */
  node: Server;
  /** The same, running. */
  server: Server;
  /** Stands before `server`. */
  relay: Relay;
  site: Site;
  /** Opens a page with a new VM, and presses one of the + buttons. */
  open: (mode: Mode, button?: string) => Promise<Terminal>;
  /** Opens an address in another browser, which shares no storage with the first. */
  visit: (url: string) => Promise<Terminal>;
}

/** Signs in at this address, makes a VM, and presses one of the + buttons. */
export async function openOnServer(page: Page, url: string, token: string, button?: string) {
  const terminal = new Terminal(page);
  await page.goto(`${url}/actor.html?screenreader#token=${token}`);
  await terminal.click("+ New VM");
  await terminal.launch(button);
  return terminal;
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from its pattern.
  scratch: async ({}, use) => {
    const folder = await mkdtemp(join(tmpdir(), "dormouse-e2e-"));
    await use(folder);
    await rm(folder, { recursive: true });
  },

  node: async ({ scratch }, use, info) => {
    const server = new Server(["--data", join(scratch, "data")]);
    await use(server);
    await server.stop("SIGKILL");
    if (info.status !== info.expectedStatus) await info.attach("server log", { body: server.log });
  },

  server: async ({ node }, use) => use(await node.start()),

  relay: async ({ server }, use) => {
    const relay = await new Relay([server.address]).start();
    await use(relay);
    relay.stop();
  },

  // eslint-disable-next-line no-empty-pattern -- As above.
  site: async ({}, use) => {
    const site = await new Site().start();
    await use(site);
    site.stop();
  },

  // No test may make a page throw or break its content security policy.
  context: async ({ context }, use) => {
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(String(error.error().stack)));
    context.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
    await use(context);
    expect(faults).toEqual([]);
  },

  open: async ({ page, node, site }, use) => {
    await use(async (mode, button) => {
      if (mode === "actor") return openOnServer(page, (await node.start()).url, node.token, button);
      const terminal = new Terminal(page);
      await page.goto(`${site.url}/browser.html?screenreader`);
      await terminal.launch(button);
      return terminal;
    });
  },

  visit: async ({ browser }, use) => {
    const pages: Page[] = [];
    await use(async (url) => {
      const page = await browser.newPage();
      pages.push(page);
      await page.goto(url);
      return new Terminal(page);
    });
    for (const page of pages) await page.close();
  },
});
