import { create } from "zustand";
import { endpoint } from "./endpoint";

// Each server has its own key, so a page that is rebuilt for another server does not send it this one's token.
const key = `dormouse.token ${endpoint}`;

/** The token that this browser holds for the page's server. */
export const useToken = create<string | null>(() => localStorage.getItem(key));

/** Finds the token in a sign-in link, or in a pasted line. Text that no header could carry is no token. */
export function parseToken(text: string): string | undefined {
  const token = new URLSearchParams(text.trim().split("#")[1]).get("token") ?? text.trim();
  return /^[ -~]+$/.test(token) ? token : undefined;
}

/** Keeps the token for later visits. */
export function signIn(token: string) {
  localStorage.setItem(key, token);
  useToken.setState(token, true);
}

/** Forgets the token, in this browser's other tabs too. */
export function signOut() {
  localStorage.removeItem(key);
  useToken.setState(null, true);
}

/** Signs in from `#token=…`, now and later, and takes the token out of the address bar and the history. */
export function watchSignIn() {
  const takeFromAddress = () => {
    const fragment = new URLSearchParams(location.hash.slice(1));
    if (!fragment.has("token")) return;
    const token = parseToken(location.hash);
    if (token) signIn(token);
    fragment.delete("token");
    history.replaceState(null, "", location.pathname + location.search + (fragment.size ? `#${fragment}` : ""));
  };
  takeFromAddress();
  addEventListener("hashchange", takeFromAddress);
  addEventListener("storage", () => useToken.setState(localStorage.getItem(key), true));
}
