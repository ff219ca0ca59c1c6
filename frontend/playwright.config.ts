import { defineConfig } from "@playwright/test";
import { execFileSync } from "node:child_process";

const chromium = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

export default defineConfig({
  testDir: "e2e",
  fullyParallel: true,
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  timeout: 180_000,
  expect: { timeout: 60_000 },
  use: {
    viewport: { width: 1200, height: 720 },
    actionTimeout: 60_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: chromium,
      // Chromium reads the names of files in its locale's encoding.
      env: { ...process.env, LC_ALL: "C.UTF-8" },
      // With no GPU, WebGL is drawn in software, which is slow. One test turns it back on.
      args: [
        ...["--disable-gpu", "--disable-webgl2", "--disable-quic", "--disable-background-networking"],
        // A VM in a tab may not name a private address, so mocks on this machine are called *.test.
        ...["--host-resolver-rules=MAP *.test 127.0.0.1", "--no-proxy-server"],
      ],
    },
  },
});
