import { Status } from "nice-grpc-common";
import type { Client } from "../client/client";
import { explain, hasCode } from "../client/errors";
import type { Exit } from "../gen/dormouse/v1/command";
import {
  type AttachShellRequest,
  type DeepPartial,
  ResetReason,
  type ShellData,
  type ShellFrame,
  type ShellStatus,
  type TerminalSize,
} from "../gen/dormouse/v1/shell";
import { InputQueue, maxQueuedBytes } from "./input";
import type { Screen } from "./screen";

/** The shell sends a status every 15 seconds, so a longer silence means that the connection is dead. */
const silenceLimit = 22_000;
/** The shell holds a reader's place for 10 seconds, so retries must come well within that. */
const longestRetryDelay = 1500;
const ackInterval = 32 << 10;
const detachGrace = 1000;

const finalCodes = [Status.UNAUTHENTICATED, Status.PERMISSION_DENIED, Status.INVALID_ARGUMENT];

/** Which shell to attach to, and as whom. */
export interface Target {
  vm: string;
  shellId: string;
  clientId: string;
  readOnly: boolean;
}

/** How an attachment stands. The last two are final. */
export type Connection =
  | { state: "connecting" }
  | { state: "connected" }
  | { state: "reconnecting"; cause: string }
  | { state: "exited"; exit: Exit }
  | { state: "refused"; cause: string };

/** What an attachment tells the page. */
interface AttachmentEvents {
  onConnection(connection: Connection): void;
  onStatus(status: ShellStatus): void;
  /** Output or input was lost, in words for the user. */
  onLoss(notice: string): void;
}

/** Keeps a screen attached to a shell through any number of connections, with each byte passing once each way. */
export class Attachment {
  private input = new InputQueue();
  private generation = 0;
  /** The offsets up to which output has been received, drawn and acknowledged. A reset starts a new set. */
  private output = { received: 0, drawn: 0, acked: 0 };
  /** The shell's size, the size that suits this page, and how far asking for that has got. */
  private size?: TerminalSize;
  private wantedSize?: TerminalSize;
  private resizing: "due" | "sent" | "done" = "done";

  private call = new AbortController();
  /** This connection has had its status, so input can be numbered. */
  private ready = false;
  private closed = false;
  private wakeSender = () => {};

  constructor(
    private readonly client: Client,
    private readonly target: Target,
    private readonly screen: Screen,
    private readonly events: AttachmentEvents,
  ) {
    void this.run();
  }

  /** Asks the shell for this size. The screen follows the shell, so that all who watch it see the same picture. */
  resize(size: TerminalSize) {
    // Asking for nothing new would only wake a sleeping VM.
    const settled = sameSize(size, this.size) && (this.resizing === "done" || sameSize(size, this.wantedSize));
    this.wantedSize = size;
    if (settled || this.target.readOnly) return;
    this.resizing = "due";
    this.wakeSender();
  }

  /** Asks for this page's size again if the shell has another. */
  reclaimSize() {
    if (this.wantedSize) this.resize(this.wantedSize);
  }

  /** Detaches, which tells the shell not to hold its output back for this reader. */
  close() {
    this.closed = true;
    this.wakeSender();
    setTimeout(() => this.call.abort(), detachGrace);
  }

  /** Sends input, now or once there is a connection. */
  type(data: Uint8Array) {
    if (this.target.readOnly || this.closed) return;
    if (!this.input.push(data)) {
      this.events.onLoss(`That input was not sent: at most ${maxQueuedBytes >> 20} MiB can wait for the shell.`);
    }
    this.wakeSender();
  }

  private async run() {
    for (let failures = 0; !this.closed; failures++) {
      let cause = "The connection was lost.";
      try {
        await this.attach();
      } catch (error) {
        if (hasCode(error, Status.NOT_FOUND)) this.finish({ state: "refused", cause: "This shell no longer exists." });
        else if (hasCode(error, ...finalCodes)) this.finish({ state: "refused", cause: explain(error) });
        else if (error instanceof Error && error.name !== "AbortError") cause = explain(error);
      }
      if (this.closed) return;
      if (this.ready) failures = 0;
      this.events.onConnection({ state: "reconnecting", cause });
      const wait = Math.min(100 * 2 ** failures, longestRetryDelay);
      await new Promise((resolve) => setTimeout(resolve, wait * (0.5 + Math.random() / 2)));
    }
  }

  private async attach() {
    const call = (this.call = new AbortController());
    this.ready = false;
    let watchdog = setTimeout(() => call.abort(), silenceLimit);
    try {
      for await (const frame of this.client.attachShell(this.requests(call.signal), { signal: call.signal })) {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => call.abort(), silenceLimit);
        if (!this.closed) this.receive(frame);
        this.wakeSender();
      }
    } finally {
      clearTimeout(watchdog);
      call.abort();
      this.wakeSender();
    }
  }

  /** Yields whatever the shell has yet to be told. It is worked out when it can be sent, so none of it queues up. */
  private async *requests(signal: AbortSignal): AsyncIterable<DeepPartial<AttachShellRequest>> {
    const start = {
      ...this.target,
      generation: this.generation,
      offset: this.output.received,
      inputSequence: this.input.acknowledged,
    };
    this.output.acked = start.offset;
    yield { message: { $case: "start", value: start } };
    while (!this.closed && !signal.aborted) {
      if (this.ready && this.resizing === "due") {
        this.resizing = "sent";
        yield { message: { $case: "resize", value: this.wantedSize } };
        continue;
      }
      const input = this.ready && this.input.next();
      if (input) {
        yield { message: { $case: "input", value: { ...input, generation: this.generation } } };
      } else if (this.output.drawn >= this.output.acked + ackInterval) {
        this.output.acked = this.output.drawn;
        yield { message: { $case: "ack", value: this.output.acked } };
      } else {
        await new Promise<void>((resolve) => (this.wakeSender = resolve));
      }
    }
    // Ending the requests would detach, and a connection that merely failed must keep its place.
    signal.throwIfAborted();
  }

  private receive({ frame }: ShellFrame) {
    switch (frame?.$case) {
      case "shellStatus":
        return this.receiveStatus(frame.value);
      case "shellData":
        return this.receiveData(frame.value);
      case "shellReset": {
        const { reason, offset, preamble, inputSequence } = frame.value;
        if (reason === ResetReason.ROLLED_BACK) {
          this.input = new InputQueue();
          this.input.resume(inputSequence);
          this.events.onLoss("The VM went back to its last checkpoint. Output and typing after that are gone.");
        } else {
          this.events.onLoss("Earlier output was dropped: a shell keeps only its last 2 MiB.");
        }
        this.output = { received: offset, drawn: offset, acked: offset };
        return this.screen.reset(preamble);
      }
      case "shellExit":
        return this.finish({ state: "exited", exit: frame.value });
    }
  }

  private receiveStatus(status: ShellStatus) {
    this.size = status.size;
    if (this.ready && status.generation === this.generation) {
      this.input.acknowledge(status.inputSequence);
    } else {
      // What was on its way to the last connection or generation may not have arrived.
      this.input.resume(status.inputSequence);
      if (this.resizing === "sent") this.resizing = "due";
    }
    if ((this.resizing === "sent" || !this.ready) && sameSize(status.size, this.wantedSize)) this.resizing = "done";
    this.generation = status.generation;
    if (!this.ready) this.events.onConnection({ state: "connected" });
    this.ready = true;
    if (status.size) this.screen.resize(status.size.cols, status.size.rows);
    this.screen.afterDrawing(() => this.events.onStatus(status));
  }

  private receiveData({ offset, data, replay, inputSequence }: ShellData) {
    const { output } = this;
    this.input.acknowledge(inputSequence);
    if (offset !== output.received) throw new Error(`Output came from offset ${offset}, not ${output.received}.`);
    output.received += data.length;
    this.screen.write(data, replay, () => {
      output.drawn += data.length;
      this.wakeSender();
    });
  }

  private finish(connection: Connection) {
    if (this.closed) return;
    this.close();
    this.screen.hideCursor();
    this.screen.afterDrawing(() => this.events.onConnection(connection));
  }
}

function sameSize(a?: TerminalSize, b?: TerminalSize): boolean {
  return a?.cols === b?.cols && a?.rows === b?.rows;
}
