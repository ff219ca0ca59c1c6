import type { Page } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { mkdir, readFile, readlink, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, modes, openOnServer, test } from "./fixtures";
import type { Terminal } from "./terminal";

/** Drags files and folders from the disk onto the terminal, as a file manager does. */
async function drop(page: Page, ...files: string[]) {
  const devtools = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    await devtools.send("Input.dispatchDragEvent", {
      type,
      x: 700,
      y: 400,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}

/** Clicks on the first character of the row that shows this text. */
async function clickRow(terminal: Terminal, text: string, clickCount = 1) {
  const { x, y, height } = await terminal.row(text).boundingBox();
  await terminal.page.mouse.move(x + 4, y + height / 2, { steps: 2 });
  await terminal.page.mouse.click(x + 4, y + height / 2, { clickCount });
}

for (const mode of modes) {
  test.describe(mode, () => {
    test("files and folders are dropped into the shell's folder, and downloaded", async ({ open, page, scratch }) => {
      const folder = join(scratch, "my föl der");
      const contents = randomBytes(3_000_000);
      await mkdir(join(folder, "empty"), { recursive: true });
      await writeFile(join(folder, "random.bin"), contents);
      await writeFile(join(folder, "nothing"), "");
      await writeFile(join(scratch, "dos.txt"), "\ufeffline\r\n");

      const terminal = await open(mode);
      await terminal.type("mkdir /tmp/here; cd /tmp/here\n");
      await terminal.shows(/here\$$/);
      await drop(page, folder, join(scratch, "dos.txt"));
      await expect(page.getByText("Uploaded 2 items to /tmp/here")).toBeVisible();
      await terminal.type(
        "(cd my*; chmod 755 nothing; ln -s empty link; ln random.bin twin; md5sum twin); echo ok$?\n",
      );
      await terminal.showsLine("ok0");
      await terminal.shows(createHash("md5").update(contents).digest("hex"));

      await writeFile(join(scratch, "dos.txt"), "newer");
      await terminal.give("Upload files", join(scratch, "dos.txt"));
      await expect(page.getByRole("dialog")).toContainText("already has dos.txt");
      await terminal.click("Cancel");

      const download = async (path: string) => {
        await terminal.click("Download a file or folder");
        await page.getByRole("textbox", { name: "Path" }).fill(path);
        return terminal.download(() => terminal.press("Enter"));
      };
      const file = await download("dos.txt");
      expect([file.suggestedFilename(), await readFile(await file.path(), "utf8")]).toEqual([
        "dos.txt",
        "\ufeffline\r\n",
      ]);

      const out = join(scratch, "out");
      await mkdir(out);
      execFileSync("tar", ["-xf", await (await download("/tmp/here/my föl der/")).path(), "-C", out]);
      const unpacked = (name: string) => join(out, "my föl der", name);
      expect((await readFile(unpacked("twin"))).equals(contents)).toBe(true);
      expect((await stat(unpacked("random.bin"))).nlink).toBe(2);
      expect((await stat(unpacked("nothing"))).mode & 0o777).toBe(0o755);
      expect(await readlink(unpacked("link"))).toBe("empty");
      expect((await stat(unpacked("empty"))).isDirectory()).toBe(true);

      await terminal.click("Download a file or folder");
      await terminal.type("missing\n");
      await expect(page.getByRole("dialog").getByRole("alert")).toContainText("missing");
    });

    test("one click allows the model providers", async ({ open, page }) => {
      const terminal = await open(mode);
      await terminal.click("Allow model providers");
      await terminal.click("Network");
      await terminal.type("example.test\n");
      await expect(page.getByRole("dialog")).toContainText("example.test");
      await terminal.click("Deny api.openai.com");
      await expect(page.getByRole("dialog")).not.toContainText("api.openai.com");
      await expect(page.getByRole("dialog")).toContainText("api.anthropic.com");
    });
  });
}

test("an upload that is cut leaves no file", async ({ page, server, relay, scratch }) => {
  await writeFile(join(scratch, "large"), Buffer.alloc(256 << 20));
  const terminal = await openOnServer(page, relay.url, server.token);
  const sending = page.waitForEvent("websocket").then(async (socket) => {
    for (let frame = 0; frame < 16; frame++) await socket.waitForEvent("framesent");
  });
  await terminal.give("Upload files", join(scratch, "large"));
  await sending;
  relay.cut();
  await expect(page.getByRole("alert").filter({ hasText: "Uploading large failed" })).toBeVisible();
  relay.restore();
  await terminal.connected();
  expect(await server.cli("exec", terminal.vm, "--", "ls", "-A")).toBe("");
});

test("copy, paste, find, the mouse and the font size", async ({ open, page }) => {
  const terminal = await open("actor");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await terminal.type("echo hazel$((6 * 7))\n");
  await terminal.showsLine("hazel42");
  await terminal.prompt();
  await clickRow(terminal, "hazel42", 2);
  await terminal.press("Control+Shift+C");
  await terminal.type("echo pasted-");
  await terminal.press("Control+Shift+V", "Enter");
  await terminal.showsLine("pasted-hazel42");

  await terminal.press("Control+Shift+F");
  await terminal.type("HAZEL42");
  await expect(page.getByRole("search")).toContainText("3 of 3");
  await terminal.press("Enter");
  await expect(page.getByRole("search")).toContainText("2 of 3");
  await terminal.press("Escape");

  // The oldest mouse protocol reports a far column as a byte that is not UTF-8.
  await terminal.type("clear; stty raw -echo; printf '\\e[?9hready\\r\\n'; head -c 6 | od -An -tu1; stty sane\n");
  await terminal.showsLine("ready");
  const { cols, rows } = await terminal.size();
  const screen = await page.locator(".xterm-screen").boundingBox();
  await page.mouse.click(screen.x + screen.width - 2, screen.y + 2);
  expect(32 + cols).toBeGreaterThan(127);
  await terminal.shows(new RegExp(`27 +91 +77 +32 +${32 + cols} +33`));

  await terminal.click("Settings");
  await terminal.click("Larger font");
  await expect.poll(async () => (await terminal.size()).rows).toBeLessThan(rows);
});

test("output opens only web links, and cannot touch the clipboard", async ({ open, page, context, server }) => {
  const terminal = await open("actor");
  await terminal.paste(String.raw`clear; link() { printf '\e]8;;%s\a%s\e]8;;\a\n' "$@"; }; `);
  await terminal.type(
    String.raw`link 'javascript:alert(1)' script; link ${server.url}/healthz web; echo ${server.url}/index.html; `,
  );
  await terminal.type(String.raw`printf '\e]52;c;?\a\e]52;c;aGk=\a'; read -r line; echo "[$line]"` + "\n");
  await terminal.showsLine("web");

  await clickRow(terminal, "script");
  for (const [text, path] of [
    ["web", "/healthz"],
    [`${server.url}/index.html`, "/index.html"],
  ]) {
    const [opened] = await Promise.all([context.waitForEvent("page"), clickRow(terminal, text)]);
    await expect(opened).toHaveURL(server.url + path);
    expect(await opened.evaluate(() => window.opener)).toBeNull();
    await opened.close();
  }
  expect(context.pages()).toHaveLength(1);
  await terminal.press("Enter");
  await terminal.showsLine("[]");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain("link()");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true });

  test("the missing keys are buttons", async ({ open, page }) => {
    const terminal = await open("actor");
    const tap = async (...names: string[]) => {
      for (const name of names) await page.getByRole("button", { name, exact: true }).tap();
    };
    // A tap becomes a click in the browser's own time, so a key could overtake it.
    const holdControl = async () => {
      await tap("Ctrl");
      await expect(page.getByRole("button", { name: "Ctrl", pressed: true })).toBeVisible();
    };
    await terminal.type("cat -vT\n");
    await terminal.runs("cat");
    await tap("Esc", "Tab", "Up", "Left");
    await holdControl();
    await terminal.type("aa\n");
    await terminal.showsLine("^[^I^[[A^[[D^Aa");
    await holdControl();
    await terminal.type("c");
    await terminal.runs("bash");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await page.evaluate(() => navigator.clipboard.writeText("echo pasted-$((1 + 1))"));
    await tap("Paste");
    await terminal.shows("echo pasted");
    await terminal.press("Enter");
    await terminal.showsLine("pasted-2");
  });

  test("a finger scrolls the output, and a full-screen program", async ({ open, page, context }) => {
    const terminal = await open("actor");
    const devtools = await context.newCDPSession(page);
    const swipe = async (...heights: number[]) => {
      for (const [i, y] of heights.entries()) {
        const type = i === 0 ? "touchStart" : "touchMove";
        await devtools.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x: 200, y }] });
      }
      await devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    };
    await terminal.type("seq 100\n");
    expect(await terminal.shows(/^100$/m)).not.toMatch(/^55$/m);
    await swipe(150, 250, 350, 450);
    await terminal.showsLine("55");

    await terminal.type(String.raw`printf '\e[?1049h\e[Hready\n'; cat -v` + "\n");
    await terminal.showsLine("ready");
    await swipe(450, 350);
    await terminal.shows("^[[B^[[B^[[B");
  });

  test("the chosen tab stays in sight, and a notice clear of the latest output", async ({ open, page }) => {
    const terminal = await open("actor");
    for (let tab = 0; tab < 3; tab++) await terminal.launch();
    await terminal.type("seq 100; exit 3\n");
    await expect(terminal.tab).toContainText("exit 3");
    await expect(terminal.tab).toBeInViewport({ ratio: 0.98 });
    await terminal.showsLine("100");
    const notice = await terminal.notices.getByRole("paragraph").boundingBox();
    expect(notice.y + notice.height).toBeLessThan((await terminal.row("90").boundingBox()).y);
    await page.reload();
    await expect(terminal.tab).toHaveText(/bash.*exit 3/);
  });
});
