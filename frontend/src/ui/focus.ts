import type { KeyboardEvent } from "react";

const steps = {
  row: { ArrowRight: 1, ArrowLeft: -1 },
  column: { ArrowDown: 1, ArrowUp: -1 },
} as Record<"row" | "column", Record<string, number>>;

/** A key handler that lets the arrows go round those of an element's descendants that match the selector. */
export function arrowKeys(direction: keyof typeof steps, selector: string) {
  return (event: KeyboardEvent) => {
    const step = steps[direction][event.key];
    const items = [...event.currentTarget.querySelectorAll<HTMLElement>(selector)];
    const at = items.findIndex((item) => item === event.target);
    if (!step || at < 0) return;
    event.preventDefault();
    items.at((at + step) % items.length)?.focus();
  };
}
