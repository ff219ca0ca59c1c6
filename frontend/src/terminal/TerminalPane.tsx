import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { Client } from "../client/client";
import { clientId } from "../client/identity";
import { Session } from "./session";

interface Props {
  client: Client;
  vm: string;
  shellId: string;
  readOnly: boolean;
  visible: boolean;
  /** Hands over the session when it starts, and `undefined` when it ends. */
  onSession: (session: Session | undefined) => void;
}

/** One shell's terminal. A hidden one stays attached, so that its tab shows what it is doing. */
export function TerminalPane({ client, vm, shellId, readOnly, visible, onSession }: Props) {
  const grid = useRef<HTMLDivElement>(null);
  const [session, setSession] = useState<Session>();
  const report = useEffectEvent(onSession);

  useEffect(() => {
    const session = new Session(grid.current!, client, { vm, shellId, clientId, readOnly });
    setSession(session);
    report(session);
    return () => {
      report(undefined);
      session.dispose();
    };
  }, [client, vm, shellId, readOnly]);

  useEffect(() => (visible ? session?.show() : undefined), [session, visible]);

  return <div ref={grid} className="terminal-grid" role="tabpanel" aria-label="Terminal" hidden={!visible} />;
}
