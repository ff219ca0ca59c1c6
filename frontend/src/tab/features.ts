/** A module with one function, whose result is a 128-bit vector. */
const simdProbe = Uint8Array.of(
  ...[0, 97, 115, 109, 1, 0, 0, 0],
  ...[1, 5, 1, 96, 0, 1, 123],
  ...[3, 2, 1, 0],
  ...[10, 8, 1, 6, 0, 65, 0, 253, 15, 11],
);

/** What this browser lacks to run a VM. */
export function missingFeatures(): string[] {
  const wasm = "WebAssembly" in globalThis;
  const features = {
    WebAssembly: wasm,
    "WebAssembly SIMD": !wasm || WebAssembly.validate(simdProbe),
    "Web Workers": "Worker" in globalThis,
    "compression streams": "DecompressionStream" in globalThis,
    "Promise.withResolvers": "withResolvers" in Promise,
  };
  return Object.entries(features).flatMap(([name, present]) => (present ? [] : [name]));
}
