import { expect, modes, test } from "./fixtures";

const mock = "+ pi (mock)";
const footer = "(auto)";

for (const mode of modes) {
  test(`${mode}: Pi runs a turn, cancels on Escape and redraws at a new size`, async ({ open }) => {
    const pi = await open(mode, mock);
    await pi.shows(footer);
    await pi.type("run: echo $((6 * 7))\n");
    await pi.shows(/\[MOCK\] run: echo.*Output:\s+```\s+42/s);

    await pi.type("run: echo started-$?; sleep 1000\n");
    await pi.shows("started-0");
    await pi.press("Escape");
    await pi.shows("Command aborted");

    // The editor's rules run the whole width.
    const { cols } = await pi.resize(900, 600);
    await expect
      .poll(async () => (await pi.rows()).filter((row) => row.startsWith("─")))
      .toEqual(Array(2).fill("─".repeat(cols)));
  });

  test(`${mode}: with no key, Pi says that it has no model`, async ({ open }) => {
    const pi = await open(mode, "+ pi");
    expect(await pi.shows("No models available")).not.toContain("mock");
  });
}

test("a conversation and a half-typed prompt survive a restart of the server", async ({ open, server }) => {
  const pi = await open("actor", mock);
  await pi.shows(footer);
  await pi.type("first\n");
  await pi.shows("[MOCK] first");
  await pi.type("half ");
  await pi.showsLine("half");
  await server.restart();
  await pi.connected();
  await pi.type("done\n");
  expect(await pi.shows("[MOCK] half done")).toContain("[MOCK] first");
});

test("node is saved in the tab inside spawnSync and an endless loop", async ({ open, site, visit }) => {
  const first = await open("browser");
  await first.type(`node -e 'console.log("spin" + "ning"); while (true) {}' &\n`);
  await first.shows("spinning");
  const child = `"sh", ["-c", "echo waiting-$? >&2; head -1"], {stdio: [0, "pipe", 2]}`;
  await first.type(`node -p '"got " + child_process.spawnSync(${child}).stdout'\n`);
  await first.shows("waiting-0");
  const saved = await first.download(() => first.click("Download"));

  const second = await visit(`${site.url}/browser.html?screenreader`);
  await second.give("Open", await saved.path());
  await second.shows("waiting-0");
  await second.type("this\n");
  await second.showsLine("got this");
  await second.type("kill %1; wait %1; echo ended $?\n");
  await second.showsLine("ended 143");
});
