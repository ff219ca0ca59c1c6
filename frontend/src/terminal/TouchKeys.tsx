import { ClipboardPaste } from "lucide-react";
import { attempt } from "../ui/Toasts";
import type { Session } from "./session";
import { useSessionState } from "./useSessionState";

const arrows = [
  ["Left", "←", "D"],
  ["Down", "↓", "B"],
  ["Up", "↑", "A"],
  ["Right", "→", "C"],
] as const;

/** The keys that a phone's keyboard lacks. The style sheet shows them on touch screens only. */
export function TouchKeys({ session }: { session?: Session }) {
  const { control = false } = useSessionState(session);
  const terminal = session?.display.terminal;
  const arrow = (final: string) => {
    const prefix = control ? "[1;5" : terminal?.modes.applicationCursorKeysMode ? "O" : "[";
    terminal?.input(`\x1b${prefix}${final}`);
  };
  const paste = () => attempt("Could not paste", async () => terminal?.paste(await navigator.clipboard.readText()));
  return (
    <fieldset className="touch-keys" aria-label="Keys" disabled={!session}>
      <button onClick={() => terminal?.input("\x1b")}>Esc</button>
      <button onClick={() => terminal?.input("\t")}>Tab</button>
      <button aria-pressed={control} onClick={() => session?.state.setState({ control: !control })}>
        Ctrl
      </button>
      {arrows.map(([name, symbol, final]) => (
        <button key={name} aria-label={name} onClick={() => arrow(final)}>
          {symbol}
        </button>
      ))}
      {/* A page that is served over plain HTTP may not read the clipboard. */}
      {isSecureContext && (
        <button aria-label="Paste" onClick={paste}>
          <ClipboardPaste />
        </button>
      )}
    </fieldset>
  );
}
