import type { ReactNode } from "react";
import type { Connection } from "../terminal/attachment";
import { wayOut } from "../terminal/keys";
import type { Session } from "../terminal/session";
import { useSessionState } from "../terminal/useSessionState";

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
      {session && <span className="way-out">{wayOut}</span>}
      {size && (
        <span aria-label="Size">
          {size.cols}×{size.rows}
        </span>
      )}
    </footer>
  );
}
