import type { Page } from "@playwright/test";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, openOnServer, test } from "./fixtures";
import { expectCounted, recordOutput } from "./output";
import { Terminal } from "./terminal";

function countSockets(page: Page) {
  const sockets = { opened: 0 };
  page.on("websocket", () => sockets.opened++);
  return sockets;
}

test("a reload returns to the same shell, with its scrollback", async ({ open, page }) => {
  const terminal = await open("actor");
  await terminal.type("kept=yes; seq 100\n");
  await terminal.showsLine("100");
  await terminal.prompt();
  await terminal.type("echo half");
  const before = await terminal.shows("echo half");
  await page.reload();
  await expect.poll(() => terminal.text()).toBe(before);
  await terminal.type("-$kept; seq 2000\n");
  await terminal.showsLine("2000");
  await terminal.press("Control+Shift+F");
  await terminal.type("half-yes");
  await expect(page.getByRole("search")).toContainText("1 of 1");
});

test("a connection that drops in the middle of seq 1000000 loses and repeats nothing", async ({
  page,
  server,
  relay,
}) => {
  await recordOutput(page);
  const terminal = await openOnServer(page, relay.url, server.token);
  relay.cutAfter(2_000_003);
  // With echo on, what is typed next would land in the middle of a line, as it does on Linux.
  await terminal.type("stty -echo; seq 1000000\n");
  await expect(terminal.connection).toHaveText("Reconnecting…");
  await terminal.type("echo typed-$((1 + 1))\n");
  await sleep(2000);
  relay.restore();
  await terminal.showsLine("typed-2");
  await expectCounted(page, /^(\d+)\r$/gm, 1_000_000);
  await expect(terminal.notices).toBeEmpty();
});

test("an idle connection stays, and a silent one is replaced", async ({ page, context, server, relay }) => {
  const idleSeconds = Number(process.env.IDLE_SECONDS ?? 25);
  test.setTimeout(test.info().timeout + idleSeconds * 1000);
  const idleSockets = countSockets(page);
  const idle = await openOnServer(page, server.url, server.token);
  const idling = sleep(idleSeconds * 1000);

  const silenced = await openOnServer(await context.newPage(), relay.url, server.token);
  relay.silence();
  await silenced.type("echo through-$((1 + 1))\n");
  await silenced.showsLine("through-2");

  await idling;
  await idle.type("echo still-$((1 + 1))\n");
  await idle.showsLine("still-2");
  expect(idleSockets.opened).toBe(1);
});

test("two browsers and a duplicated tab share one shell", async ({ open, page, context, server, visit }) => {
  const first = await open("actor");
  const other = await visit(`${page.url()}&token=${server.token}`);
  // A window that a page opens starts with a copy of its session storage, as a duplicated tab does.
  const [copy] = await Promise.all([
    context.waitForEvent("page"),
    page.evaluate(() => void window.open(location.href)),
  ]);
  const terminals = [first, other, new Terminal(copy)];
  for (const terminal of terminals) await terminal.prompt();
  for (const [i, terminal] of terminals.entries()) {
    await terminal.type(`heard+=${i}; echo $heard\n`);
    await terminal.showsLine("012".slice(0, i + 1));
  }
  for (const terminal of terminals) await terminal.showsLine("012");

  await other.launch();
  await expect(page.getByRole("tab")).toHaveCount(2);
});

test("Vim's unsaved text survives a reload, a restart and another size", async ({ open, page, server }) => {
  const terminal = await open("actor");
  await terminal.type("vim notes\n");
  await terminal.shows('"notes" [New]');
  await terminal.type("ione");
  await terminal.showsVim(["one"]);

  await page.reload();
  await terminal.showsVim(["one"]);
  await terminal.type("\ntwo");
  await terminal.showsVim(["one", "two"]);

  await server.stop();
  await expect(terminal.connection).toHaveText("Reconnecting…");
  await terminal.type("\nthree");
  await server.start();
  await terminal.showsVim(["one", "two", "three"]);
  await expect(terminal.notices).toBeEmpty();

  const [address, before] = [page.url(), await terminal.size()];
  await page.goto("about:blank");
  await page.setViewportSize({ width: 800, height: 480 });
  await page.goto(address);
  await expect.poll(async () => (await terminal.size()).rows).toBeLessThan(before.rows);
  await terminal.showsVim(["one", "two", "three"]);

  // Vim asked the terminal several questions when it started, and the log still holds them.
  await terminal.press("Escape");
  await terminal.type(":wq\n");
  await terminal.runs("bash");
  // The first read takes the live answers, of which the last ends in a backslash.
  await terminal.type(
    String.raw`printf '\e[?1004h\e]11;?\a\e[?1004l'; read -rsd '\'; clear; IFS= read -r line; echo "[${"$"}{line@Q}]"`,
  );
  await terminal.press("Enter");
  await expect.poll(() => terminal.text()).toBe("");
  await page.reload();
  await terminal.connected();
  await terminal.type("a");
  await terminal.showsLine("a");
  await terminal.type("b\n");
  await terminal.showsLine("['ab']");
});

test("a full-screen program is redrawn when its start has left the log", async ({ open, page, server }) => {
  const terminal = await open("actor");
  await terminal.type("vim notes\n");
  await terminal.shows('"notes" [New]');
  await terminal.type("ione");
  await terminal.showsVim(["one"]);
  const flood = String.raw`for t in /dev/pts/[0-9]*; do head -c 3000000 /dev/zero > $t; done`;
  await server.cli("exec", terminal.vm, "--", "bash", "-c", flood);
  await page.reload();
  await expect(terminal.notices).toContainText("Earlier output was dropped");
  await terminal.showsVim(["one"]);
});

test("a crash that rolls output back is shown, and the shell carries on", async ({ open, server }) => {
  const terminal = await open("actor");
  await terminal.type("kept=yes; touch file; sync; for ((i = 0; ; i++)); do echo line $i; sleep 0.01; done\n");
  // It prints all the time, so a crash always takes back something that was shown, unless a commit came just before.
  await expect(async () => {
    await terminal.shows(/line \d\d/);
    await server.restart("SIGKILL");
    await expect(terminal.notices).toContainText("went back to its last checkpoint", { timeout: 10_000 });
  }).toPass();
  await terminal.connected();
  await terminal.press("Control+C");
  await terminal.prompt();
  await terminal.type("echo kept-$kept\n");
  await terminal.showsLine("kept-yes");
});
