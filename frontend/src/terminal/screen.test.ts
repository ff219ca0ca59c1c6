import { Terminal } from "@xterm/headless";
import { expect, test } from "vitest";
import { Screen } from "./screen";

const bytes = (text: string) => new TextEncoder().encode(text);

function setUp() {
  const terminal = new Terminal({ allowProposedApi: true });
  const screen = new Screen(terminal);
  const sent = [];
  screen.onInput((data) => sent.push(new TextDecoder().decode(data)));
  const drawn = () => new Promise<void>((resolve) => screen.afterDrawing(resolve));
  const firstLine = () => terminal.buffer.active.getLine(0).translateToString(true);
  return { terminal, screen, sent, drawn, firstLine };
}

test("a character renders wherever it is split", async () => {
  const text = "é—ࠀ𐀀漢";
  for (let at = 0; at <= bytes(text).length; at++) {
    const { screen, drawn, firstLine } = setUp();
    screen.write(bytes(text).subarray(0, at), false);
    screen.write(bytes(text).subarray(at), false);
    await drawn();
    expect(firstLine()).toBe(text);
  }
});

test.each(["[c", "[>c", "[5n", "[6n", "[?6n", "[4$p", "[?12$p", "P$qm\x1b\\"])(
  "the query ESC %j is answered live, and not in a replay",
  async (query) => {
    const { screen, sent, drawn } = setUp();
    screen.write(bytes(`\x1b${query}`), true);
    screen.write(bytes(`\x1b${query}`), false);
    screen.write(bytes(`\x1b${query}`), true);
    await drawn();
    expect(sent).toHaveLength(1);
  },
);

test("keys pressed during a replay are sent", async () => {
  const { terminal, screen, sent, drawn } = setUp();
  screen.write(bytes("\x1b[6n"), true);
  await drawn();
  screen.write(bytes("\x1b[6n"), true);
  terminal.input("x");
  await drawn();
  expect(sent).toEqual(["x"]);
});

test("a reset discards half a character and half a sequence, and sets the preamble's modes", async () => {
  const { terminal, screen, drawn, firstLine } = setUp();
  screen.write(bytes("old\x1b]0;é").subarray(0, -1), false);
  screen.reset(bytes("\x1b[?1049h"));
  screen.write(bytes("new"), false);
  await drawn();
  expect([terminal.buffer.active.type, firstLine()]).toEqual(["alternate", "new"]);
});
