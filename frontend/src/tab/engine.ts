// The JavaScript half of browserwasm/browser: the things that Go cannot do to a WebAssembly module or memory.

const pageSize = 65536;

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

  private kernel?: WebAssembly.Memory;
  private view = new Uint8Array();
  /** What a guest imports, besides its memory. */
  private host?: WebAssembly.Exports;

  attach(kernel: WebAssembly.Memory) {
    this.kernel = kernel;
  }

  /** Takes the module from wasm.Host. */
  link(code: Uint8Array<ArrayBuffer>) {
    this.host = new WebAssembly.Instance(new WebAssembly.Module(code), { dormouse: { memory: this.kernel! } }).exports;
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
    read: (id: number, addr: number, to: number, length: number) =>
      copy(this.kernelBytes(), to >>> 0, this.memory(id).bytes, addr >>> 0, length >>> 0),
    write: (id: number, addr: number, from: number, length: number) =>
      copy(this.memory(id).bytes, addr >>> 0, this.kernelBytes(), from >>> 0, length >>> 0),
    copy: (to: number, from: number, start: number, end: number) =>
      copy(this.memory(to).bytes, start >>> 0, this.memory(from).bytes, start >>> 0, (end - start) >>> 0),
    zero: (id: number, start: number, end: number) => void this.memory(id).bytes.fill(0, start >>> 0, end >>> 0),
    dropModule: (id: number) => {
      this.modules.delete(id);
      for (const m of this.memories.values()) m.runs.delete(id);
    },
    run: (module: number, id: number, resume: number, result: bigint) => {
      const m = this.memory(id);
      try {
        return (m.runs.get(module) ?? this.instantiate(module, m))(resume, result);
      } catch (error) {
        this.trap = trapOf(error);
        return -1;
      }
    },
  };

  private memory(id: number) {
    return this.memories.get(id)!;
  }

  private kernelBytes() {
    // Growing a memory empties its views.
    if (this.view.length === 0) this.view = new Uint8Array(this.kernel!.buffer);
    return this.view;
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
