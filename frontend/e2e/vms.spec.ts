import { expect, test } from "./fixtures";
import { Terminal } from "./terminal";

test("the printed link signs in on any page, and leaves no token in the address", async ({ page, server }) => {
  await page.goto(`${server.url}/#token=${server.token}`);
  await expect(page).toHaveURL(`${server.url}/`);
  await page.getByRole("link", { name: "On the server" }).click();
  await expect(page.getByText("No VMs yet")).toBeVisible();
  await expect(page.getByText("Runs on the server")).toBeVisible();

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.reload();
  for (const [text, complaint] of [
    ["wrong", /token/],
    ["ключ", /not a token/],
  ]) {
    await page.getByLabel("Link or token").fill(text);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("alert")).toHaveText(complaint);
  }
  await page.getByLabel("Link or token").fill(` ${server.url}/#token=${server.token} `);
  await page.keyboard.press("Enter");
  await expect(page.getByText("No VMs yet")).toBeVisible();
});

test("two tabs are two shells in one VM, and the selection is remembered", async ({ open, page, server }) => {
  const terminal = await open("actor");
  await terminal.type("who=first; echo shared > file; printf '\\e]0;<b>title</b>\\a'\n");
  await terminal.runs("<b>title</b>");
  await terminal.launch();
  await terminal.type("echo $(<file)-${who:-second}\n");
  await terminal.showsLine("shared-second");
  await terminal.press("Control+Shift+Comma");
  await terminal.type("echo $(<file)-$who\n");
  await terminal.showsLine("shared-first");
  await terminal.press("Control+Shift+Period");

  await page.goto(`${server.url}/actor.html`);
  await terminal.showsLine("shared-second");
  await terminal.press("Control+Shift+L", "Delete");
  await terminal.showsLine("shared-first");
  await expect(page.getByRole("tab")).toHaveCount(1);

  const { vm } = terminal;
  await page.goto("about:blank");
  await server.cli("delete", vm);
  await page.goto(`${server.url}/actor.html`);
  await expect(page.getByText("That VM no longer exists")).toBeVisible();
  expect(terminal.vm).toBeNull();
});

test("tabs follow another client that swaps one shell for another between two polls", async ({
  open,
  page,
  server,
  visit,
}) => {
  const terminal = await open("actor");
  // An ended shell has no stream left that could tell the page anything.
  await terminal.type("exit 1\n");
  await terminal.runs("exit 1");

  const swap = async () => {
    await server.cli("close", terminal.vm, terminal.shell);
    const other = await visit(`${server.url}/actor.html?screenreader#token=${server.token}`);
    await other.page.getByRole("navigation", { name: "VMs" }).locator("strong").click();
    await other.launch();
    await other.type("echo new\n");
  };
  let swapped: Promise<void>;
  await page.route(/GetVM/, (route) => (swapped ??= swap()).then(() => route.continue()));
  await terminal.showsLine("new");
  await expect(page.getByRole("tab")).toHaveCount(1);
});

test("rename, sleep, fork and delete", async ({ open, page, server }) => {
  const terminal = await open("actor");
  const entry = (name: string) => page.getByRole("link", { name: new RegExp(`^${name} `) });
  await terminal.type("mood=cosy\n");

  await terminal.choose("Rename");
  await terminal.type("not a name\n");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText(/name/i);
  await page.getByLabel("Name", { exact: true }).fill("hazel");
  await terminal.press("Enter");
  await expect(entry("hazel")).toContainText(/Awake · 1 shell · [\d.]+ .iB/);

  await terminal.choose("Sleep");
  for (let poll = 0; poll < 2; poll++) await page.waitForResponse(/ListVMs/);
  await expect(entry("hazel")).toContainText("Asleep · 1 shell");
  await terminal.type("echo woke-$mood\n");
  await terminal.showsLine("woke-cosy");

  await terminal.choose("Fork");
  await terminal.type("rowan\n");
  await expect(page.getByRole("heading", { name: "rowan" })).toBeVisible();
  await terminal.showsLine("woke-cosy");
  await terminal.focused();
  await terminal.type("echo copy-$mood\n");
  await terminal.showsLine("copy-cosy");

  await terminal.choose("Delete");
  await terminal.click("Cancel");
  expect(await server.cli("list")).toContain("rowan");
  await terminal.choose("Delete");
  await terminal.click("Delete");
  await expect(entry("rowan")).toHaveCount(0);
  await entry("hazel").click();
  expect(await terminal.shows("woke-cosy")).not.toContain("copy-cosy");
});

test("the sidebar is paged and searchable", async ({ page, server }) => {
  await Promise.all(Array.from({ length: 52 }, (_, i) => server.cli("create", `vm-${100 + i}`)));
  await page.goto(`${server.url}/actor.html#token=${server.token}`);
  const names = page.getByRole("navigation", { name: "VMs" }).locator("strong");
  await expect(names).toHaveCount(50);
  await page.getByRole("button", { name: "Next page" }).click();
  await expect(names).toHaveText(["vm-150", "vm-151"]);
  await page.getByRole("searchbox").fill(" VM-107");
  await expect(names).toHaveText(["vm-107"]);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "vm-107" })).toBeVisible();
});

test("a share link opens one shell, read-only or writable, until it is revoked or closed", async ({
  open,
  page,
  visit,
}) => {
  const owner = await open("actor");
  const share = async (access: string) => {
    await owner.click("Share");
    await page.getByLabel("Access").selectOption(access);
    await owner.click("Create link");
    const link = await page.getByLabel("Link", { exact: true }).inputValue();
    await owner.press("Escape");
    const guest = await visit(link.replace("#", "?screenreader#"));
    await guest.prompt();
    return guest;
  };
  const [viewer, writer] = [await share("Read-only"), await share("Writable")];
  await expect(writer.page.getByRole("button", { name: /^\+/ })).toHaveCount(0);

  await viewer.type("echo viewer\n");
  await writer.type("echo writer-$((1 + 1))\n");
  for (const terminal of [owner, viewer]) expect(await terminal.shows(/^writer-2$/m)).not.toContain("viewer");

  await owner.click("Share");
  await page.getByRole("listitem").filter({ hasText: "Writable" }).getByRole("button", { name: "Revoke" }).click();
  await expect(writer.page.getByText("This link does not work")).toBeVisible();
  await viewer.connected();

  await owner.press("Escape", "Control+Shift+L", "Delete");
  await expect(viewer.notices).toContainText("This shell has ended");
  await viewer.page.reload();
  await expect(viewer.notices).toContainText("This shell no longer exists");
});

test("a link that expires stops working while it is open, and afterwards", async ({ open, server, visit }) => {
  const { vm, shell } = await open("actor");
  const guest = await visit(`${server.url}/actor.html?screenreader`);
  // On a busy machine a link may expire before it has been seen to work.
  await expect(async () => {
    const link = await server.cli("share", vm, shell, "--writable", "--expires", "3s");
    await guest.page.goto(link.trim().replace("#", "?screenreader#"));
    await expect(guest.connection).toHaveText("Connected", { timeout: 3000 });
  }).toPass();
  const refusal = guest.page.getByText("This link does not work");
  await expect(refusal).toBeVisible();
  await guest.page.reload();
  await expect(refusal).toBeVisible();
});

test("a viewer with a smaller window follows the cursor", async ({ open, server, visit }) => {
  const owner = await open("actor");
  const viewer = await visit((await server.cli("share", owner.vm, owner.shell)).trim().replace("#", "?screenreader#"));
  await viewer.page.setViewportSize({ width: 600, height: 300 });
  await owner.type("seq 100\n");
  await expect(viewer.row("100")).toBeInViewport();
  await owner.type("clear; echo top\n");
  await expect(viewer.row("top")).toBeInViewport();
});

test("the page waits for a server that is down", async ({ page, server }) => {
  await page.goto(`${server.url}/actor.html?screenreader#token=${server.token}`);
  const terminal = new Terminal(page);
  await server.stop();
  await expect(page.getByText("Waiting for the server")).toBeVisible();
  await server.start();
  await expect(page.getByText("No VMs yet")).toBeVisible();
  await terminal.click("+ New VM");
  await terminal.launch();
});
