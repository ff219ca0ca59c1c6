import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, test } from "./fixtures";
import { Terminal } from "./terminal";

test("each terminal tab is a VM of its own, and a reload is warned of", async ({ open, page }) => {
  const terminal = await open("browser");
  await expect(page.getByText("Runs in this tab")).toBeVisible();
  await terminal.type("touch first; echo has:$(ls)\n");
  await terminal.showsLine("has:first");
  await terminal.launch();
  await terminal.type("echo has:$(ls)\n");
  await terminal.showsLine("has:");

  await terminal.press("Control+Shift+L", "Delete");
  await terminal.click("Discard");
  await expect(page.getByRole("tab")).toHaveCount(1);
  await terminal.focused();

  const warning = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  expect((await warning).type()).toBe("beforeunload");
  await (await warning).dismiss();
  await terminal.showsLine("has:first");
});

test("closing a terminal tab ends its VM, with what would outlive the shell", async ({ open }) => {
  // It never answers, so its request lasts as long as the program that made it.
  const mock = createServer().listen(0, "127.0.0.1").unref();
  const terminal = await open("browser");
  const host = `mock.test:${(mock.address() as AddressInfo).port}`;
  await terminal.click("Network");
  await terminal.type(`${host}\n`);
  await expect(terminal.page.getByRole("button", { name: `Deny ${host}` })).toBeVisible();
  await terminal.press("Escape");

  const requested = once(mock, "request");
  await terminal.type(`(trap '' HUP; curl -s http://${host}/ &>/dev/null &)\n`);
  const [, response] = await requested;
  await terminal.press("Control+Shift+L", "Delete");
  expect(response.closed).toBe(false);
  await terminal.click("Discard");
  await expect.poll(() => response.closed).toBe(true);

  // The keyboard alone gets the next one.
  await expect(terminal.page.getByRole("button", { name: "Start Bash" })).toBeFocused();
  await terminal.press("Enter");
  await terminal.prompt();
});

test("Vim with unsaved text moves from the tab to the server and back", async ({ open, server, site, visit }) => {
  const inTab = await open("browser");
  await inTab.type("vim notes\n");
  await inTab.shows('"notes" [New]');
  await inTab.type("itab");
  await inTab.showsVim(["tab"]);
  const downloaded = await inTab.download(() => inTab.click("Download"));

  const onServer = await visit(`${server.url}/actor.html?screenreader#token=${server.token}`);
  await onServer.give("Import", await downloaded.path());
  await onServer.showsVim(["tab"]);
  await onServer.type("\nserver");
  await onServer.showsVim(["tab", "server"]);
  const exported = await onServer.download(() => onServer.choose("Export"));

  const back = await visit(`${site.url}/browser.html?screenreader`);
  await back.give("Open", await exported.path());
  await back.showsVim(["tab", "server"]);
  // That was the replay. Vim itself is running once it has moved its ruler to suit the new size.
  const { cols } = await back.size();
  await expect.poll(async () => (await back.rows()).at(-1).length).toBeGreaterThan(cols - 5);
  await back.type("\ntab again");
  await back.press("Escape");
  await back.type(":wq\n");
  await back.runs("bash");
  await back.type("paste -sd, notes\n");
  await back.showsLine("tab,server,tab again");
});

test("a file that is no VM is refused on both pages", async ({ open, page, server, scratch }) => {
  const file = join(scratch, "letter.txt");
  await writeFile(file, "Dear all,\n");
  const terminal = await open("actor");
  await terminal.give("Import", file);
  await expect(page.getByRole("alert")).toContainText(/Opening letter.txt failed.*export/i);
  await page.goto(`${server.url}/browser.html`);
  await terminal.give("Open", file);
  await expect(page.getByRole("alert")).toContainText(/Opening letter.txt failed.*export/i);
});

test("a request for files outlives a garbage collection", async ({ page, site }) => {
  // A chooser that opened would keep its input alive, so none does.
  await page.addInitScript(() => {
    HTMLInputElement.prototype.click = function () {
      globalThis.asking = new WeakRef(this);
    };
  });
  await page.goto(`${site.url}/browser.html`);
  await new Terminal(page).click("Open");
  await page.requestGC();
  expect(await page.evaluate(() => globalThis.asking.deref()?.type)).toBe("file");
});

test("5,000 commands in a row, 200 sleepers at once, and runaways that end alone", async ({ open }) => {
  const terminal = await open("browser");
  await terminal.type("for ((i = n = 0; i < 5000; i++)); do /bin/true && ((n++)); done; echo ran $n\n");
  await terminal.showsLine("ran 5000");
  await terminal.type(
    "(for i in {1..200}; do sleep 1000 & done; echo asleep $(jobs -r | wc -l); kill $(jobs -p); wait)\n",
  );
  await terminal.showsLine("asleep 200");
  await terminal.type("bash -c 'f() { f; }; f'; echo recursion $(($? > 0))\n");
  await terminal.showsLine("recursion 1");
  await terminal.type("tail /dev/zero; echo memory $(($? > 0))\n");
  await terminal.showsLine("memory 1");
});

test("a download that fails is reported and can be retried", async ({ page, site }) => {
  const terminal = new Terminal(page);
  const retry = async () => {
    await expect(page.getByRole("alert").first()).toContainText(/Could not download.*503/);
    site.failing = undefined;
    await page.getByRole("button", { name: "Retry" }).first().click();
  };
  site.failing = /\.wasm/;
  await page.goto(`${site.url}/browser.html?screenreader`);
  await terminal.click("+ shell");
  await retry();
  await terminal.prompt();

  site.failing = /^\/image\//;
  await terminal.type("jq -n '6 * 7'\n");
  await retry();
  await terminal.showsLine("42");
});

test("a package's download shows its progress", async ({ open, page, site }) => {
  const terminal = await open("browser");
  let release: (value?: unknown) => void;
  site.held = new Promise((resolve) => (release = resolve));
  await terminal.type("jq -n '6 * 7'\n");
  const progress = page.getByRole("progressbar", { name: "Downloading jq" });
  await expect(progress).toBeVisible();
  await expect.poll(() => progress.evaluate((bar: HTMLProgressElement) => bar.position)).toBeCloseTo(0.5);
  release();
  await terminal.showsLine("42");
  await expect(progress).toHaveCount(0);
});

test("on a static host, the pages run no inline script and reach no other origin", async ({ site, visit }) => {
  for (const name of ["index", "actor", "browser"]) {
    const { page } = await visit(`${site.url}/${name}.html`);
    await page.evaluate(() => {
      document.head.append(Object.assign(document.createElement("script"), { text: "document.title = 'inline'" }));
    });
    expect(await page.title()).not.toBe("inline");
    const reach = (host: string) =>
      page.evaluate((url) => fetch(url, { mode: "no-cors" }).then(() => {}), site.url.replace("127.0.0.1", host));
    await reach("127.0.0.1");
    await expect(reach("other.test")).rejects.toThrow("Failed to fetch");
  }
});

test("a browser is told what it lacks", async ({ page, site }) => {
  await page.addInitScript(() => delete globalThis.WebAssembly);
  await page.goto(`${site.url}/browser.html`);
  await expect(page.getByText(/It lacks .*WebAssembly/)).toBeVisible();
});
