import { useSyncExternalStore } from "react";
import { endpoint } from "../client/endpoint";

/** What the page shows, as the address's fragment says it. A server never sees a fragment, so it can hold a secret. */
interface Route {
  vm?: string;
  shell?: string;
  /** A share's token. */
  share?: string;
}

const selectionKey = `dormouse.selection ${endpoint}`;

/** The link to a route. */
export function hrefOf(route: Route): string {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
}

/** Goes to a route. Replacing leaves no step for the Back button. */
export function navigate(route: Route, how: "push" | "replace" = "push") {
  history[`${how}State`](null, "", hrefOf(route));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Follows the route. */
export function useRoute(): Route {
  return parse(useSyncExternalStore(subscribe, () => location.hash));
}

/** Keeps the selection for the next visit. */
export function remember({ vm, shell }: Route) {
  localStorage.setItem(selectionKey, hrefOf({ vm, shell }));
}

/** Goes back to the last visit's selection, unless the address names one. */
export function recall() {
  const last = parse(localStorage.getItem(selectionKey) ?? "");
  if (last.vm && !parse(location.hash).vm) navigate(last, "replace");
}

function parse(hash: string): Route {
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

function subscribe(onChange: () => void) {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}
