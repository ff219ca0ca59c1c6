// The bindings of ../../host. A system call that fails returns its errno, negated.

/** What QuickJS asks of the module loader. */
export interface Hooks {
  /** Names the module that `parent` means by `specifier`. */
  resolve(specifier: string, parent: string): string;
  /** Gives an ES module's source, a facade's export names, or null for a bytecode file. */
  load(name: string): string | string[] | null;
  /** Runs what a facade stands for, and lists each export's name and then its value. */
  evaluate(name: string): unknown[];
  /** Fills `import.meta`. */
  describe(name: string, meta: object): void;
  rejected(promise: Promise<unknown>, reason: unknown): void;
  handled(promise: Promise<unknown>): void;
}

export const argv: string[];
export const environ: string[];
/** The folder that holds bin/node. */
export const prefix: string;

export function setHooks(hooks: Hooks): void;
export function setStackSize(bytes: number): void;
export function runScript(source: string, name: string): any;
export function runModule(source: string, name: string): Promise<void>;
export function runBytecode(path: string): any;
export function runJobs(): void;
export function enqueueJob(job: () => void): void;
/** The state is 0 while pending, then 1 if fulfilled and 2 if rejected. */
export function promiseState(promise: Promise<unknown>): [state: number, result: unknown];
/** A number shared by all objects of one built-in class; 0 for primitives. */
export function classOf(value: unknown): number;
export function heapSize(): [allocated: number, used: number, buffers: number];

export function open(path: string, flags: number, mode: number): number;
export function close(fd: number): number;
/** A negative position means the file's own. */
export function read(fd: number, into: Uint8Array, position: number): number;
export function write(fd: number, bytes: Uint8Array, position: number): number;
export function fsync(fd: number): number;
export function ftruncate(fd: number, length: number): number;
export function fchmod(fd: number, mode: number): number;
export function fchown(fd: number, uid: number, gid: number): number;
export function access(path: string, mode: number): number;
export function chmod(path: string, mode: number): number;
export function chown(path: string, uid: number, gid: number): number;
export function lchown(path: string, uid: number, gid: number): number;
export function mkdir(path: string, mode: number): number;
export function rmdir(path: string): number;
export function unlink(path: string): number;
export function scandir(path: string): [name: string, mode: number][] | number;
export function rename(from: string, to: string): number;
export function link(from: string, to: string): number;
export function symlink(target: string, path: string): number;
export function utime(path: string, accessed: number, modified: number): number;
export function lutime(path: string, accessed: number, modified: number): number;
export function futime(fd: number, accessed: number, modified: number): number;
/** The fields of fs.Stats, in its order. */
export function stat(path: string): number[] | number;
export function lstat(path: string): number[] | number;
export function fstat(fd: number): number[] | number;
export function readlink(path: string): string | number;
export function realpath(path: string): string | number;
export function getcwd(): string | number;
export function chdir(path: string): number;
export function umask(mask: number): number;
export function pipe(): [read: number, write: number] | number;
export function setNonblocking(fd: number): number;
/** Takes an array of `struct pollfd`. */
export function poll(fds: Int32Array, milliseconds: number): number;
export function isatty(fd: number): number;
export function windowSize(fd: number): [columns: number, rows: number] | number;
export function setRawMode(fd: number, raw: boolean): number;
export function httpOpen(head: Uint8Array): number;
export function httpEnd(fd: number): number;
export function httpError(fd: number): string;

/** The child's descriptor `i` is a copy of `fds[i]`. An empty `cwd` means ours. */
export function spawn(
  path: string,
  argv: string[],
  environ: string[],
  fds: Int32Array,
  cwd: string,
  detached: boolean,
): number;
/** Null while the child runs. */
export function reap(pid: number): [code: number, signal: number] | null;
export function kill(pid: number, signal: number): number;
export function exit(code: number): never;
/** Each signal that is caught writes its number, as a byte, to this pipe. */
export function openSignalPipe(): number;
/** The action is 0 for the default, 1 to ignore and 2 to catch. */
export function sigaction(signal: number, action: number): number;
export function getpid(): number;
export function getppid(): number;
export function getuid(): number;
export function getgid(): number;
export function getpwuid(): [name: string, home: string, shell: string] | number;
/** Monotonic milliseconds. */
export function now(): number;
export function rusage(): [userMicroseconds: number, systemMicroseconds: number, peakBytes: number];
export function sysinfo(): [uptime: number, total: number, free: number, cpus: number, ...loads: number[]];
export function uname(): [system: string, host: string, release: string, version: string, machine: string];
export function getrandom(into: Uint8Array): number;

/** The text must be well formed. */
export function encodeUtf8(text: string): ArrayBuffer;
export function decodeUtf8(bytes: Uint8Array): string;
export function isUtf8(bytes: Uint8Array): boolean;
