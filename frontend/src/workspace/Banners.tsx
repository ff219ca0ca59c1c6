import { X } from "lucide-react";
import { type ReactNode, useCallback, useSyncExternalStore } from "react";
import type { Session } from "../terminal/session";
import { useSessionState } from "../terminal/useSessionState";
import { IconButton } from "../ui/IconButton";
import { describeExit } from "./tabs";

/** Says what has become of a shell. It floats over the terminal, since making room would resize the program. */
export function Banners({ session, onClose }: { session: Session; onClose?: () => void }) {
  const { connection, notice } = useSessionState(session);
  const close = onClose && <button onClick={onClose}>Close tab</button>;
  return (
    <div className="banners" role="log" aria-label="Notices">
      {notice && (
        <Banner session={session}>
          {notice}
          <IconButton icon={X} label="Dismiss" onClick={() => session.state.setState({ notice: undefined })} />
        </Banner>
      )}
      {connection.state === "reconnecting" && (
        <Banner session={session} className="patient">
          <span className="spinner" /> {connection.cause}
          {session.readOnly ? " This page keeps trying." : " What you type is kept until the shell is back."}
        </Banner>
      )}
      {connection.state === "exited" && (
        <Banner session={session}>
          This shell has ended ({describeExit(connection.exit)}). {close}
        </Banner>
      )}
      {connection.state === "refused" && (
        <Banner session={session}>
          {connection.cause} {close}
        </Banner>
      )}
    </div>
  );
}

/** A banner keeps to the half of the screen that the cursor is not in, so it never hides the latest output. */
function Banner({ session, className = "", children }: { session: Session; className?: string; children: ReactNode }) {
  const { terminal } = session.display;
  const subscribe = useCallback(
    (onChange: () => void) => {
      const listener = terminal.onCursorMove(onChange);
      return () => listener.dispose();
    },
    [terminal],
  );
  const side = useSyncExternalStore(subscribe, () =>
    terminal.buffer.active.cursorY < terminal.rows / 2 ? "low" : "high",
  );
  return <p className={`banner ${side} ${className}`}>{children}</p>;
}
