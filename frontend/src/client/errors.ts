import { ClientError, Status } from "nice-grpc-common";

/** Whether the call was refused with one of these codes. */
export function hasCode(error: unknown, ...codes: Status[]): boolean {
  return error instanceof ClientError && codes.includes(error.code);
}

/** The cause of a failure as a sentence, without the method's path and the status code. */
export function explain(error: unknown): string {
  const text = error instanceof ClientError ? error.details : error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}
