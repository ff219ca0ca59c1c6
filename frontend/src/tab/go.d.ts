/** Go's support script, which browserwasm/build copies from the toolchain. It defines the global Go. */
declare module "*/wasm_exec.js";

declare class Go {
  importObject: WebAssembly.Imports;
  /** Resolves when the program exits. */
  run(instance: WebAssembly.Instance): Promise<void>;
}
