import type { StartTab } from "../client/host";

/** What this browser lacks to run a VM. */
export function missingFeatures(): string[] {
  return "WebAssembly" in globalThis ? [] : ["WebAssembly"];
}

/** Starts the tab's Worker. */
export const startTab: StartTab = () => {
  throw new Error("This build has no kernel for the tab.");
};
