import { useEffect, useEffectEvent } from "react";
import { type Shortcut, shortcutOf } from "../terminal/keys";

/** Handles the page's keys, except under a dialog. One with no handler, such as paste, is left to the browser. */
export function useShortcuts(handlers: Partial<Record<Shortcut, () => unknown>>) {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const shortcut = shortcutOf(event);
    const handler = shortcut && handlers[shortcut];
    if (!handler || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    handler();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
