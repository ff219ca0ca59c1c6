import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect, openOnServer } from "./fixtures";
import { expectCounted, recordOutput } from "./output";
import { Relay } from "./relay";
import { Server } from "./server";

const test = base.extend<{ nodes: Server[]; balancer: Relay }>({
  nodes: async ({ scratch }, use) => {
    // Debian's pg_virtualenv keeps a private PostgreSQL for as long as its command runs.
    const announceAndWait = 'echo "postgres://$PGUSER:$PGPASSWORD@$PGHOST:$PGPORT/$PGDATABASE" >&3; cat';
    const postgres = spawn("pg_virtualenv", ["-t", "sh", "-c", announceAndWait], {
      stdio: ["pipe", "ignore", "inherit", "pipe"],
    });
    const [store] = await once(createInterface(postgres.stdio[3]), "line");
    const flags = (name: string) => ["--store", store, "--advertise", "127.0.0.1:0", "--data", join(scratch, name)];
    const nodes = ["a", "b", "c"].map((name) => new Server(flags(name), "one-token-for-all"));
    try {
      for (const node of nodes) await node.start();
      await use(nodes);
    } finally {
      for (const node of nodes) await node.stop("SIGKILL");
      postgres.stdin.end();
      await once(postgres, "exit");
    }
  },
  balancer: async ({ nodes }, use) => {
    const balancer = await new Relay(nodes.map(({ address }) => address)).start();
    await use(balancer);
    balancer.stop();
  },
});

test("a rolling restart loses no keystroke in Vim, and no byte of a script's output", async ({
  page,
  nodes,
  balancer,
}) => {
  await recordOutput(page);
  const terminal = await openOnServer(page, balancer.url, nodes[0].token);
  await terminal.type("n=0; until [ -e notes ]; do echo line $((++n)); sleep 0.02; done; echo last $n\n");
  await terminal.launch();
  await terminal.type("vim -n notes\n");
  await terminal.shows('"notes" [New]');
  await terminal.type("i");

  let rolling = true;
  const restarts = (async () => {
    for (const node of nodes) await node.restart();
  })().finally(() => (rolling = false));
  let typed = "";
  for (let n = 0; rolling; n++) {
    await page.keyboard.type(`${n} `, { delay: 10 });
    typed += `${n} `;
  }
  await restarts;

  await terminal.press("Escape");
  await terminal.type(":wq\n");
  await terminal.runs("bash");
  await expect(terminal.notices).toBeEmpty();
  expect(await nodes[0].cli("exec", terminal.vm, "--", "cat", "notes")).toBe(`${typed}\n`);

  await terminal.press("Control+Shift+Comma");
  const [, last] = /^last (\d+)$/m.exec(await terminal.shows(/^last \d+$/m));
  await expectCounted(page, /line (\d+)\r$/gm, Number(last));
  await expect(terminal.notices).toBeEmpty();
});
