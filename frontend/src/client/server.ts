import { delay } from "abort-controller-x";
import { ClientError, type ClientMiddleware, Metadata, Status } from "nice-grpc-common";
import { createChannel, createClientFactory, FetchTransport } from "nice-grpc-web";
import { type VMServiceClient, VMServiceDefinition } from "../gen/dormouse/v1/service";
import { endpoint } from "./endpoint";
import { hasCode } from "./errors";
import { socketTransport } from "./socket";

/** The whole API: what `Client` has, and what only a server can do. */
export type ServerClient = VMServiceClient;

const readDeadline = 15_000;
const retryDelays = [200, 500, 1000, 2000];

/** Makes a client of the page's server that calls with the server's token, or with a share's. */
export function connect(token: string): ServerClient {
  const fetchTransport = FetchTransport();
  const channel = createChannel(endpoint, (call) =>
    (call.method.requestStream ? socketTransport : fetchTransport)(call),
  );
  return createClientFactory()
    .use(nameLostConnections)
    .use(limitReads)
    .use(repeatIdentified)
    .create(VMServiceDefinition, channel, { "*": { metadata: Metadata({ authorization: `Bearer ${token}` }) } });
}

/** nice-grpc-web reports a connection that failed or was cut as UNKNOWN, in words meant for programmers. */
const nameLostConnections: ClientMiddleware = async function* (call, options) {
  let answered = false;
  try {
    return yield* call.next(call.request, { ...options, onTrailer: () => (answered = true) });
  } catch (error) {
    if (answered || !hasCode(error, Status.UNKNOWN)) throw error;
    throw new ClientError(call.method.path, Status.UNAVAILABLE, "The server cannot be reached.");
  }
};

/** Without a deadline, one poll on a dead connection would stop the page from ever polling again. */
const limitReads: ClientMiddleware = async function* (call, options) {
  if (!/\/(Get|List)\w+$/.test(call.method.path)) return yield* call.next(call.request, options);
  const deadline = AbortSignal.timeout(readDeadline);
  const signal = AbortSignal.any([deadline, options.signal ?? deadline]);
  try {
    return yield* call.next(call.request, { ...options, signal });
  } catch (error) {
    if (!deadline.aborted) throw error;
    throw new ClientError(call.method.path, Status.DEADLINE_EXCEEDED, "The server did not answer in time.");
  }
};

/** A call with a request ID takes effect once however often it is sent, so it can ride out a restart. */
const repeatIdentified: ClientMiddleware = async function* (call, options) {
  const identified = "requestId" in (call.request as object);
  for (const wait of identified ? retryDelays : []) {
    try {
      return yield* call.next(call.request, options);
    } catch (error) {
      if (!hasCode(error, Status.UNAVAILABLE)) throw error;
      await delay(options.signal ?? new AbortController().signal, wait);
    }
  }
  return yield* call.next(call.request, options);
};
