/** The page's own keys, each pressed with Ctrl and Shift. Every other key goes to the shell. */
export const shortcuts = [
  { action: "copy", code: "KeyC", key: "C", label: "Copy" },
  { action: "paste", code: "KeyV", key: "V", label: "Paste" },
  { action: "find", code: "KeyF", key: "F", label: "Find" },
  { action: "new", code: "Enter", key: "Enter", label: "New shell" },
  { action: "previous", code: "Comma", key: ",", label: "Previous tab" },
  { action: "next", code: "Period", key: ".", label: "Next tab" },
  { action: "leave", code: "KeyL", key: "L", label: "Leave the terminal" },
] as const;

/** Tab goes to the shell, so someone with no mouse must be told this. */
export const wayOut = "Ctrl+Shift+L leaves the terminal";

/** What one of the page's keys does. */
export type Shortcut = (typeof shortcuts)[number]["action"];

/** The shortcut that a key press is, if any. Letters go by the layout when it has them, and else by position. */
export function shortcutOf(event: KeyboardEvent): Shortcut | undefined {
  if (!event.ctrlKey || !event.shiftKey || event.altKey || event.metaKey) return undefined;
  const code = /^[a-z]$/i.test(event.key) ? `Key${event.key.toUpperCase()}` : event.code;
  return shortcuts.find((shortcut) => shortcut.code === code)?.action;
}

/** What a keyboard sends for this input with Ctrl held. */
export function withControl(data: Uint8Array): Uint8Array {
  const [byte] = data;
  const hasControlCode = byte !== undefined && data.length === 1 && (byte === 0x20 || (byte >= 0x40 && byte < 0x7f));
  return hasControlCode ? Uint8Array.of(byte & 0x1f) : data;
}
