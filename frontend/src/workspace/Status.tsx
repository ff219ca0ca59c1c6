import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { Connection } from "../terminal/attachment";
import type { Session } from "../terminal/session";
import { useSessionState } from "../terminal/useSessionState";
import { IconButton } from "../ui/IconButton";
import { describeExit } from "./tabs";

const stateNames: Record<Connection["state"], string> = {
  connecting: "Connecting…",
  connected: "Connected",
  reconnecting: "Reconnecting…",
  exited: "Ended",
  refused: "Disconnected",
};

/** The line under the terminal: how its connection stands, a note from the page, and its size. */
export function StatusBar({ session, children }: { session?: Session; children?: ReactNode }) {
  const { connection, size } = useSessionState(session);
  return (
    <footer className="status-bar">
      <span role="status" aria-label="Connection" className={`dot ${session ? connection.state : ""}`}>
        {session ? stateNames[connection.state] : "No shell"}
      </span>
      <span className="note">{children}</span>
      {size && (
        <span aria-label="Size">
          {size.cols}×{size.rows}
        </span>
      )}
    </footer>
  );
}

/** Says what has become of a shell. It floats over the terminal, since making room would resize the program. */
export function Banners({ session, onClose }: { session: Session; onClose?: () => void }) {
  const { connection, notice } = useSessionState(session);
  const close = onClose && <button onClick={onClose}>Close tab</button>;
  return (
    <div className="banners" role="log" aria-label="Notices">
      {notice && (
        <p className="banner lasting">
          {notice}
          <IconButton icon={X} label="Dismiss" onClick={() => session.state.setState({ notice: undefined })} />
        </p>
      )}
      {connection.state === "reconnecting" && (
        <p className="banner patient">
          <span className="spinner" /> {connection.cause} What you type is kept until the shell is back.
        </p>
      )}
      {connection.state === "exited" && (
        <p className="banner">
          This shell has ended ({describeExit(connection.exit)}). {close}
        </p>
      )}
      {connection.state === "refused" && (
        <p className="banner">
          {connection.cause} {close}
        </p>
      )}
    </div>
  );
}
