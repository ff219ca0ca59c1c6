// A subscription login waits for the browser to call a local server, or for the user to paste the
// address that the browser was sent to. No browser can reach into a VM, so the server is never called.
export function createServer() {
  const server = {
    on: () => server,
    /** @type {(port: number, host: string, listening: () => void) => unknown} */
    listen: (_port, _host, listening) => (queueMicrotask(listening), server),
    close() {},
  };
  return server;
}
