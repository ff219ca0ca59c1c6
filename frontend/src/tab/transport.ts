import { Metadata, Status } from "nice-grpc-common";
import type { Channel } from "nice-grpc-web";
import { type Packet, windowSize } from "./protocol";

/** One call in progress: what has arrived for it, and how much more it may send. */
class Call {
  readonly inbox: Packet[] = [];
  credit = windowSize;
  over = false;
  private change = Promise.withResolvers<void>();

  changed() {
    this.change.resolve();
    this.change = Promise.withResolvers();
  }

  async until(condition: () => boolean) {
    while (!condition() && !this.over) await this.change.promise;
  }
}

/** Carries the API's calls as packets, with flow control in both directions. */
export class PacketTransport {
  private readonly calls = new Map<number, Call>();
  private lastCall = 0;
  private failure?: string;

  constructor(private readonly post: (packet: Packet) => void) {}

  receive(packet: Packet) {
    const call = this.calls.get(packet.call);
    if (!call) return;
    if (packet.kind === "credit") call.credit += windowSize / 2;
    else call.inbox.push(packet);
    call.changed();
  }

  /** Fails every call, now and from now on. */
  fail(text: string) {
    this.failure = text;
    for (const call of this.calls.keys()) this.receive({ call, kind: "status", code: Status.INTERNAL, text });
  }

  readonly transport: Channel["transport"] = (params) => this.call(params);

  private async *call({ method, body, signal }: Parameters<Channel["transport"]>[0]) {
    const id = ++this.lastCall;
    const call = new Call();
    const finish = () => {
      if (this.calls.delete(id)) this.post({ call: id, kind: "cancel" });
      call.over = true;
      call.changed();
    };
    this.calls.set(id, call);
    signal.addEventListener("abort", finish);
    if (this.failure) this.fail(this.failure);
    this.post({ call: id, kind: "start", path: method.path });
    // If the body fails, nice-grpc-web aborts the call and reports the cause itself.
    this.send(id, call, body).catch(finish);
    try {
      yield { type: "header" as const, header: Metadata() };
      for (let consumed = 1; ; consumed++) {
        await call.until(() => call.inbox.length > 0);
        const packet = call.inbox.shift();
        if (call.over || !packet) throw new DOMException("The call was cancelled.", "AbortError");
        if (packet.kind === "status") {
          this.calls.delete(id);
          const trailer = Metadata({
            "grpc-status": `${packet.code}`,
            "grpc-message": encodeURIComponent(packet.text),
          });
          yield { type: "trailer" as const, trailer };
          return;
        }
        if (packet.kind === "message") yield { type: "data" as const, data: packet.data };
        if (consumed % (windowSize / 2) === 0) this.post({ call: id, kind: "credit" });
      }
    } finally {
      finish();
    }
  }

  private async send(id: number, call: Call, body: AsyncIterable<Uint8Array>) {
    for await (const data of body) {
      await call.until(() => call.credit > 0);
      if (call.over) return;
      call.credit--;
      this.post({ call: id, kind: "message", data });
    }
    this.post({ call: id, kind: "end" });
  }
}
