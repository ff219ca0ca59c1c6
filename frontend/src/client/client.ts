import type { VMServiceClient } from "../gen/dormouse/v1/service";

/**
 * The calls that both hosts answer: a server over grpc-web, and this tab's Worker over a MessagePort.
 *
 * Requests may leave fields out. Every call honours `options.signal`. A refusal is a `ClientError` with the API's
 * status code.
 */
export type Client = Pick<
  VMServiceClient,
  | "createVM"
  | "getVM"
  | "updateVM"
  | "deleteVM"
  | "exportVM"
  | "importVM"
  | "openShell"
  | "listShells"
  | "closeShell"
  | "attachShell"
  | "listFiles"
  | "readFile"
  | "writeFile"
>;
