// Starts Pi as its own cli.js does, less the proxy set-up, and with the mock model if it is asked for.
import { main } from "@mariozechner/pi-coding-agent";
import { asksForMock, mockProvider } from "./mock.mjs";

process.title = "pi";
process.env.PI_CODING_AGENT = "true";
// This copy is part of a read-only image: it cannot be updated, and was not installed by its user.
process.env.PI_SKIP_VERSION_CHECK ??= "1";
process.env.PI_TELEMETRY ??= "0";
process.emitWarning = () => {};

const args = process.argv.slice(2);
void main(args, { extensionFactories: asksForMock(args) ? [mockProvider] : [] });
