import { expect, modes, test } from "./fixtures";

for (const mode of modes) {
  test.describe(mode, () => {
    test("pipelines, completion, history and the size", async ({ open }) => {
      const terminal = await open(mode);
      const { cols, rows } = await terminal.size();
      await terminal.type("stty size; seq 5 | tac | tr -d '\\n' > backwards.txt\n");
      await terminal.showsLine(`${rows} ${cols}`);
      await terminal.type("printf $((++n)):; cat backw");
      await terminal.press("Tab");
      await terminal.type("; echo\n");
      await terminal.showsLine("1:54321");
      await terminal.press("ArrowUp", "Enter");
      await terminal.showsLine("2:54321");

      const smaller = await terminal.resize(900, 500);
      expect(smaller.cols).toBeLessThan(cols);
      await terminal.type("stty size\n");
      await terminal.showsLine(`${smaller.rows} ${smaller.cols}`);
    });

    test("Ctrl-C, Ctrl-Z, fg and exit", async ({ open }) => {
      const terminal = await open(mode);
      for (const [name, body] of Object.entries({ spinning: ":", napping: "sleep 0.01" })) {
        await terminal.type(`echo ${name}; while :; do ${body}; done\n`);
        await terminal.showsLine(name);
        await terminal.press("Control+C");
        await terminal.prompt();
      }
      await terminal.type("sleep 1000\n");
      await terminal.runs("sleep");
      await terminal.press("Control+Z");
      await terminal.shows(/Stopped +sleep 1000/);
      await terminal.runs("bash");
      await terminal.type("fg\n");
      await terminal.runs("sleep");
      await terminal.press("Control+C");
      await terminal.runs("bash");
      await terminal.type("exit\n");
      await expect(terminal.tab).toContainText("exit 130");
      await expect(terminal.notices).toContainText("This shell has ended");
    });

    test("write a script in Vim, run it and commit it", async ({ open, site, context }) => {
      const requests: string[] = [];
      context.on("request", (request) => requests.push(`${request.method()} ${request.url()}`));
      context.pages()[0].on("websocket", (socket) => requests.push(`socket ${socket.url()}`));

      const terminal = await open(mode);
      await terminal.type("vim hello.sh\n");
      await terminal.shows(/"hello.sh" \[New\]/);
      await terminal.type('i#!/bin/bash\necho "hello from $((6 * 7))"');
      await terminal.press("Escape");
      await terminal.type(":wq\n");
      await terminal.runs("bash");
      await terminal.type("chmod +x hello.sh && ./hello.sh\n");
      await terminal.showsLine("hello from 42");
      await terminal.type("git init && git add . && git commit -m first && git rev-parse HEAD\n");
      const screen = await terminal.shows(/^[0-9a-f]{40}$/m);
      expect(screen).not.toMatch(/warning|hint|error|fatal|not found/i);

      const isStaticFile = (request: string) => request.startsWith(`GET ${site.url}/`);
      expect(requests.every(isStaticFile)).toBe(mode === "browser");
    });
  });
}

test("yes leaves the page's memory flat, and Ctrl-C ends it", async ({ open, page, context }) => {
  const terminal = await open("actor");
  const devtools = await context.newCDPSession(page);
  let received = 0;
  await devtools.send("Network.enable", { maxTotalBufferSize: 0 });
  devtools.on("Network.webSocketFrameReceived", ({ response }) => (received += response.payloadData.length * 0.75));
  const memoryAfter = async (bytes: number) => {
    await expect.poll(() => received).toBeGreaterThan(bytes);
    await devtools.send("HeapProfiler.collectGarbage");
    const { usedSize, backingStorageSize } = await devtools.send("Runtime.getHeapUsage");
    return usedSize + backingStorageSize;
  };
  await terminal.type(`yes ${"y".repeat(60)}\n`);
  const early = await memoryAfter(4 << 20);
  expect((await memoryAfter(received + (16 << 20))) - early).toBeLessThan(8 << 20);

  await terminal.press("Control+C");
  const atInterrupt = received;
  await terminal.prompt();
  // No more can follow than the shell's log and the stream's window hold.
  expect(received - atInterrupt).toBeLessThan(3 << 20);
});

test("a character that is written byte by byte renders", async ({ open }) => {
  const terminal = await open("actor");
  await terminal.type("for b in e2 80 94 f0 9f 90 80 e6 bc a2 0a; do printf \\\\x$b; sleep 0.03; done\n");
  await terminal.showsLine("—🐀漢");
});

test("pastes of 50 lines and of 1 MB arrive whole", async ({ open, server }) => {
  const terminal = await open("actor");
  for (const count of [50, 20_000]) {
    const text = Array.from({ length: count }, (_, i) => `${i} é ${"x".repeat(45)}\n`).join("");
    await terminal.type(`echo awaiting ${count}; cat > pasted; echo got ${count}\n`);
    // The tab can name cat before the screen has heard that Bash no longer wants pastes bracketed.
    await terminal.showsLine(`awaiting ${count}`);
    await terminal.runs("cat");
    await terminal.paste(text);
    await terminal.press("Control+D");
    await terminal.showsLine(`got ${count}`);
    expect((await server.cli("exec", terminal.vm, "--", "cat", "pasted")) === text).toBe(true);
  }
});
