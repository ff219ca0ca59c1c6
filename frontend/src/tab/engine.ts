// The JavaScript half of browserwasm/browser: the things that Go cannot do to a WebAssembly module or memory.

const pageSize = 65536;

/** engine.Suspend: every call is answered after the guest has unwound. */
const suspend = -(2n ** 63n);

/** browser.runState, as indexes of 64-bit words and then of 32-bit ones. */
const enum State {
  Result = 0,
  Args = 1,
  Call = 20,
  Pages,
  Saved,
  SavedCount,
  Unwound,
  Room,
  Pushed,
  LowWater,
}

/** engine.TrapKind. */
const enum TrapKind {
  BadAccess,
  BadInstruction,
  BadArithmetic,
}

type Run = (resume: number, result: bigint) => number;

/** A memory, and an instance on it of each module that has run there. */
class Memory {
  readonly memory = new WebAssembly.Memory({ initial: 0 });
  readonly runs = new Map<number, Run>();
  bytes = new Uint8Array(this.memory.buffer);
}

export class Engine {
  /** Why the last run failed. */
  trap = { kind: TrapKind.BadAccess, reason: "" };

  private readonly modules = new Map<number, WebAssembly.Module>();
  private readonly memories = new Map<number, Memory>();
  private lastID = 0;

  // The kernel's memory. Growing it detaches these views.
  private kernel?: WebAssembly.Memory;
  private bytes = new Uint8Array();
  private ints = new Uint32Array();
  private words = new BigInt64Array();

  // The run in progress, as indexes of those views.
  private state = 0;
  private bottom = 0;
  private top = 0;
  private next = 0;
  private end = 0;

  attach(kernel: WebAssembly.Memory) {
    this.kernel = kernel;
  }

  async compile(code: Uint8Array<ArrayBuffer>) {
    const module = await WebAssembly.compile(code);
    this.modules.set(++this.lastID, module);
    return this.lastID;
  }

  /** What the kernel imports. Its 32-bit arguments arrive signed. */
  readonly imports = {
    newMemory: () => {
      try {
        this.memories.set(++this.lastID, new Memory());
        return this.lastID;
      } catch {
        return 0;
      }
    },
    dropMemory: (id: number) => void this.memories.delete(id),
    ensure: (id: number, pages: number) => {
      const m = this.memory(id);
      try {
        m.memory.grow(pages - m.bytes.length / pageSize);
        m.bytes = new Uint8Array(m.memory.buffer);
      } catch {
        // The size that it still has tells the kernel.
      }
      return m.bytes.length / pageSize;
    },
    read: (id: number, addr: number, to: number, length: number) => {
      this.refresh();
      copy(this.bytes, to >>> 0, this.memory(id).bytes, addr >>> 0, length >>> 0);
    },
    write: (id: number, addr: number, from: number, length: number) => {
      this.refresh();
      copy(this.memory(id).bytes, addr >>> 0, this.bytes, from >>> 0, length >>> 0);
    },
    copy: (to: number, from: number, start: number, end: number) =>
      copy(this.memory(to).bytes, start >>> 0, this.memory(from).bytes, start >>> 0, (end - start) >>> 0),
    zero: (id: number, start: number, end: number) => void this.memory(id).bytes.fill(0, start >>> 0, end >>> 0),
    dropModule: (id: number) => {
      this.modules.delete(id);
      for (const m of this.memories.values()) m.runs.delete(id);
    },
    run: (module: number, memory: number, state: number) => this.run(module, this.memory(memory), state >>> 3),
  };

  /** What a guest imports: wasm.HostModule. */
  private readonly host = {
    enter: (call: number, ...args: bigint[]) => {
      this.ints[2 * this.state + State.Call] = call;
      for (let i = 0; i < args.length; i++) this.words[this.state + State.Args + i] = args[i]!;
      return suspend;
    },
    push: (word: bigint) => {
      if (this.next === this.end) throw new RangeError();
      this.words[this.next++] = word;
    },
    pop: () => {
      if (this.top === this.bottom) throw new WebAssembly.RuntimeError("no frame to return or jump to");
      return this.words[--this.top];
    },
    pages: () => this.ints[2 * this.state + State.Pages],
  };

  private memory(id: number) {
    return this.memories.get(id)!;
  }

  private refresh() {
    if (this.bytes.length > 0) return;
    const { buffer } = this.kernel!;
    [this.bytes, this.ints, this.words] = [new Uint8Array(buffer), new Uint32Array(buffer), new BigInt64Array(buffer)];
  }

  private run(module: number, m: Memory, state: number) {
    this.refresh();
    const { ints } = this;
    const at = 2 * state;
    const unwound = ints[at + State.Unwound]! >>> 3;
    this.state = state;
    this.bottom = ints[at + State.Saved]! >>> 3;
    this.top = this.bottom + ints[at + State.SavedCount]!;
    this.next = unwound;
    this.end = unwound + ints[at + State.Room]!;
    try {
      const run = m.runs.get(module) ?? this.instantiate(module, m);
      ints[at + State.LowWater] = run(this.top - this.bottom, this.words[state + State.Result]!);
    } catch (error) {
      this.trap = trapOf(error);
      return 0;
    }
    ints[at + State.SavedCount] = this.top - this.bottom;
    ints[at + State.Pushed] = this.next - unwound;
    return 1;
  }

  private instantiate(module: number, m: Memory) {
    const imports = { dormouse: { ...this.host, memory: m.memory } };
    const run = new WebAssembly.Instance(this.modules.get(module)!, imports).exports.run as Run;
    m.runs.set(module, run);
    return run;
  }
}

function copy(to: Uint8Array, toAt: number, from: Uint8Array, fromAt: number, length: number) {
  // Making a view costs as much as moving a few dozen bytes.
  if (length > 32) to.set(from.subarray(fromAt, fromAt + length), toAt);
  else for (let i = 0; i < length; i++) to[toAt + i] = from[fromAt + i]!;
}

/** Browsers tell traps apart only by their words, and do not agree on what a stack overflow throws. */
function trapOf(error: unknown) {
  if (!(error instanceof WebAssembly.RuntimeError)) return { kind: TrapKind.BadAccess, reason: "stack overflow" };
  const reason = error.message;
  if (/unreachable/i.test(reason)) return { kind: TrapKind.BadInstruction, reason };
  if (/zero|integer|unrepresentable|trunc/i.test(reason)) return { kind: TrapKind.BadArithmetic, reason };
  return { kind: TrapKind.BadAccess, reason };
}
