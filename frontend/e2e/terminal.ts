import { expect, type Page } from "@playwright/test";

/** The visible terminal of a page, worked by real key presses and read as a screen reader reads it. */
export class Terminal {
  constructor(readonly page: Page) {}

  /** The VM and the shell that the address names. */
  get vm() {
    return this.route.get("vm");
  }

  get shell() {
    return this.route.get("shell");
  }

  private get route() {
    return new URLSearchParams(new URL(this.page.url()).hash.slice(1));
  }

  get connection() {
    return this.page.getByRole("status", { name: "Connection" });
  }

  get notices() {
    return this.page.getByRole("log", { name: "Notices" });
  }

  get tab() {
    return this.page.getByRole("tab", { selected: true });
  }

  click(button: string) {
    return this.page.getByRole("button", { name: button, exact: true }).click();
  }

  /** Opens another tab with one of the + buttons. For a shell, waits for its prompt. */
  async launch(button = "+ shell") {
    const before = await this.page.getByRole("tab").count();
    await this.click(button);
    await expect(this.page.getByRole("tab").nth(before)).toHaveAttribute("aria-selected", "true");
    await this.connected();
    if (button === "+ shell") await this.prompt();
  }

  /** Chooses from the VM's menu. */
  async choose(action: string) {
    await this.click("VM actions");
    await this.page.getByRole("menuitem", { name: action }).click();
  }

  /** Presses a key for each character; "\n" is Enter. */
  type(text: string) {
    return this.page.keyboard.type(text);
  }

  async press(...keys: string[]) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Pastes through the system's clipboard. */
  async paste(text: string) {
    await this.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.press("Control+Shift+V");
  }

  /** The row that is exactly this text. */
  row(text: string) {
    return this.page
      .getByRole("tabpanel")
      .getByRole("listitem")
      .and(this.page.getByText(text, { exact: true }));
  }

  async rows() {
    const rows = await this.page.locator("[role=tabpanel]:not([hidden]) [role=listitem]").allTextContents();
    return rows.map((row) => row.replaceAll("\u00a0", " ").trimEnd());
  }

  async text() {
    return (await this.rows()).join("\n").trimEnd();
  }

  /** Waits until the screen has this text, and returns the screen. */
  async shows(wanted: string | RegExp) {
    let screen = "";
    await expect.poll(async () => (screen = await this.text()), { intervals: [50] }).toMatch(wanted);
    return screen;
  }

  /** Waits until the screen has exactly this line. */
  showsLine(line: string) {
    return expect.poll(() => this.rows(), { intervals: [50] }).toContain(line);
  }

  /** Waits until the screen is Vim inserting in these lines, and nothing else. */
  async showsVim(lines: string[]) {
    const filler = (await this.size()).rows - lines.length - 1;
    const screen = [...lines, ...Array(filler).fill("~"), expect.stringMatching(/^-- INSERT --/)];
    await expect.poll(() => this.rows(), { intervals: [50] }).toEqual(screen);
  }

  /** Waits until the last line is an empty prompt. */
  prompt() {
    return this.shows(/\$$/);
  }

  connected() {
    return expect(this.connection).toHaveText("Connected");
  }

  /** Waits until keys go to the terminal. */
  focused() {
    return expect(this.page.getByRole("textbox", { name: "Terminal input" })).toBeFocused();
  }

  /** Waits until this program is in the foreground. */
  runs(program: string) {
    return expect(this.tab).toContainText(program);
  }

  /** The size in the status bar. */
  async size() {
    const [cols, rows] = (await this.page.getByLabel("Size", { exact: true }).innerText()).split("×").map(Number);
    return { cols, rows };
  }

  /** Resizes the window, and waits until the shell has the new size. */
  async resize(width: number, height: number) {
    const before = await this.size();
    await this.page.setViewportSize({ width, height });
    await expect.poll(() => this.size()).not.toEqual(before);
    return this.size();
  }

  /** Does something that saves a file, and returns the download. */
  async download(action: () => Promise<unknown>) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), action()]);
    return download;
  }

  /** Presses a button that asks for files, and gives it these. */
  async give(button: string, ...paths: string[]) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.click(button)]);
    await chooser.setFiles(paths);
  }
}
