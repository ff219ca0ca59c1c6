import { createStore, useStore } from "zustand";
import type { Session, SessionState } from "./session";

const notStarted = createStore<SessionState>(() => ({ connection: { state: "connecting" } }));

/** Follows a session's state. A terminal has no session until it is on the page. */
export function useSessionState(session: Session | undefined): SessionState {
  return useStore(session?.state ?? notStarted);
}
