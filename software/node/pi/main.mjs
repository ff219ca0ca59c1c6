// Starts Pi as its own cli.js does, less the proxy set-up, and with the mock model if it is asked for.
import { main } from "@mariozechner/pi-coding-agent";
import { asksForMock, mockProvider } from "./mock.mjs";

process.title = "pi";
process.env.PI_CODING_AGENT = "true";
// This copy is part of a read-only image: it cannot be updated, and was not installed by its user.
process.env.PI_SKIP_VERSION_CHECK ??= "1";
process.env.PI_TELEMETRY ??= "0";
process.emitWarning = () => {};

// The providers' libraries report any failed fetch as "Connection error", and try again. As a 403, a
// refusal is shown at once with its own text, which says how to allow the host.
/** @type {(plain: typeof fetch) => typeof fetch} */
const showingRefusals = (plain) => (input, init) =>
  plain(input, init).catch((error) => {
    if (error?.cause?.code !== "EACCES") throw error;
    return new Response(error.cause.message, { status: 403, statusText: "Forbidden" });
  });
Object.assign(globalThis, { fetch: showingRefusals(fetch) });

const args = process.argv.slice(2);
void main(args, { extensionFactories: asksForMock(args) ? [mockProvider] : [] });
