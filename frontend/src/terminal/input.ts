const maxInputBytes = 64 << 10;
const maxUnacknowledgedBytes = 1 << 20;
const maxUnacknowledgedInputs = 1024;

/** How much typing may wait for a shell. */
export const maxQueuedBytes = 64 << 20;

/** Numbers what the user types, and keeps it until the shell has acknowledged it. */
export class InputQueue {
  /** The sequence number of the last input that the shell accepted. */
  acknowledged = 0;
  /** Input `i` has the number `acknowledged + 1 + i`. */
  private inputs: Uint8Array[] = [];
  private bytes = 0;
  /** How many inputs have ever been sent, and how many on this connection. */
  private numbered = 0;
  private sent = 0;
  private sentBytes = 0;

  /** Queues the bytes, or refuses all of them if too much is waiting. */
  push(data: Uint8Array): boolean {
    if (this.bytes + data.length > maxQueuedBytes) return false;
    this.bytes += data.length;
    for (let at = 0; at < data.length; at += maxInputBytes) this.inputs.push(data.subarray(at, at + maxInputBytes));
    return true;
  }

  /** The next input to send, if there is one and the window has room. */
  next(): { sequence: number; data: Uint8Array } | undefined {
    const data = this.inputs[this.sent];
    if (!data || this.sent >= maxUnacknowledgedInputs || this.sentBytes >= maxUnacknowledgedBytes) return undefined;
    this.sent++;
    this.sentBytes += data.length;
    this.numbered = Math.max(this.numbered, this.sent);
    return { sequence: this.acknowledged + this.sent, data };
  }

  /** Forgets the inputs up to this one. Those never sent stay: the number may be from before a reload. */
  acknowledge(sequence: number) {
    if (sequence <= this.acknowledged) return;
    for (const data of this.inputs.splice(0, Math.min(sequence - this.acknowledged, this.numbered))) {
      this.bytes -= data.length;
      this.numbered--;
      if (this.sent === 0) continue;
      this.sent--;
      this.sentBytes -= data.length;
    }
    this.acknowledged = sequence;
  }

  /** Starts again after the last input that the shell has, so that `next` repeats the rest. */
  resume(sequence: number) {
    this.acknowledge(sequence);
    this.acknowledged = sequence;
    this.sent = this.sentBytes = 0;
  }
}
