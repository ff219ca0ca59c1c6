import react from "@vitejs/plugin-react";
import { loadEnv, type Plugin } from "vite";
import { defineConfig } from "vitest/config";

/** What every page has in its head, besides its title. */
const commonHead: Plugin = {
  name: "common-head",
  transformIndexHtml: () => [
    { tag: "meta", attrs: { charset: "utf-8" } },
    ...Object.entries({
      viewport: "width=device-width, initial-scale=1, interactive-widget=resizes-content",
      "color-scheme": "light dark",
      referrer: "no-referrer",
    }).map(([name, content]) => ({ tag: "meta", attrs: { name, content } })),
    { tag: "link", attrs: { rel: "icon", href: "favicon.svg" } },
  ],
};

/**
 * Puts the content security policy in the pages themselves, so that it holds on any static host.
 * A Worker does not inherit it, which leaves the tab's VM free to reach the hosts on its allow-list.
 */
function contentSecurityPolicy(endpoint: string | undefined): Plugin {
  const server = endpoint ? new URL(endpoint).origin : "";
  const content = [
    "default-src 'none'",
    "script-src 'self'",
    "worker-src 'self'",
    "style-src 'self' 'unsafe-inline'", // xterm.js writes its theme into style elements.
    "font-src 'self'",
    "img-src 'self'",
    `connect-src 'self' ${server} ${server.replace(/^http/, "ws")}`.trim(),
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  return {
    name: "content-security-policy",
    apply: "build",
    transformIndexHtml: () => [{ tag: "meta", attrs: { "http-equiv": "Content-Security-Policy", content } }],
  };
}

export default defineConfig(({ mode }) => {
  const env = loadEnv(mode, ".", ["VITE_", "DORMOUSE_ADDR"]);
  const address = env.DORMOUSE_ADDR ?? "127.0.0.1:6420";
  const target = address.includes("://") ? address : `http://${address}`;
  return {
    base: "./",
    plugins: [react(), contentSecurityPolicy(env.VITE_DORMOUSE_ENDPOINT), commonHead],
    build: {
      assetsInlineLimit: 0, // The policy allows no data: URLs.
      chunkSizeWarningLimit: 1024,
      license: { fileName: "licenses.md" },
      rolldownOptions: { input: ["index.html", "actor.html", "browser.html"] },
    },
    server: {
      port: 5173,
      strictPort: true,
      headers: { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" },
      proxy: { "/dormouse.v1.VMService/": { target, ws: true }, "/image/": { target } },
    },
    test: { include: ["src/**/*.test.ts"], testTimeout: 60_000 },
  };
});
