import { ClientError, Status } from "nice-grpc-common";

// The transport reports a connection that failed as UNKNOWN.
const transient = [Status.UNKNOWN, Status.UNAVAILABLE, Status.CANCELLED, Status.DEADLINE_EXCEEDED, Status.ABORTED];

/** Whether the call was refused with one of these codes. */
export function hasCode(error: unknown, ...codes: Status[]): boolean {
  return error instanceof ClientError && codes.includes(error.code);
}

/** Whether the same call may succeed later. */
export function isTransient(error: unknown): boolean {
  return hasCode(error, ...transient);
}

/** The cause of a failure as a sentence, without the method's path and the status code. */
export function explain(error: unknown): string {
  if (!(error instanceof ClientError)) return error instanceof Error ? error.message : String(error);
  if (error.details.startsWith("Transport error")) return "The server cannot be reached.";
  return error.details.charAt(0).toUpperCase() + error.details.slice(1);
}
