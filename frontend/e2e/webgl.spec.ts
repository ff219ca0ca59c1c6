import { expect, test } from "./fixtures";

test.use({
  launchOptions: [
    ({ launchOptions }, use) =>
      use({ ...launchOptions, args: launchOptions.args.filter((arg) => arg !== "--disable-webgl2") }),
    { scope: "worker" },
  ],
});

test("only the visible terminal draws with WebGL, and wide characters take two cells", async ({ open, page }) => {
  const terminal = await open("actor");
  await terminal.launch();
  await expect(page.locator("[role=tabpanel]:not([hidden]) canvas").first()).toBeVisible();
  await expect(page.locator("[role=tabpanel][hidden] canvas")).toHaveCount(0);
  await terminal.type(
    String.raw`printf '\u6f22\U1f400'; IFS=';' read -rsdR -p $'\e[6n' _ column; echo " column $column"`,
  );
  await terminal.press("Enter");
  await terminal.showsLine("漢🐀 column 5");
});
