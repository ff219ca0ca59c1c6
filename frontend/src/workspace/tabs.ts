import type { Exit } from "../gen/dormouse/v1/command";
import type { Shell } from "../gen/dormouse/v1/shell";

/** A shell that the page shows as a tab. */
export interface Tab {
  vm: string;
  shell: Pick<Shell, "id" | "program" | "argv">;
}

/** Tells tabs apart, even those of different VMs. */
export function keyOf({ vm, shell }: Tab): string {
  return `${vm}/${shell.id}`;
}

/** The tab that is `step` places on from this one, going round at the ends. */
export function stepFrom(tabs: Tab[], tab: Tab, step: number): Tab {
  return tabs.at((tabs.indexOf(tab) + step) % tabs.length)!;
}

/** The tab to show when this one closes. */
export function successorOf(tabs: Tab[], tab: Tab): Tab | undefined {
  const at = tabs.indexOf(tab);
  return tabs[at + 1] ?? tabs[at - 1];
}

/** "exit 0", "signal 9". */
export function describeExit({ code, signal }: Exit): string {
  return signal ? `signal ${signal}` : `exit ${code}`;
}
