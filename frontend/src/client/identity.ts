import { nanoid } from "nanoid";

const key = "dormouse.client";

/**
 * Names this browser tab to shells, which keep its place in their output and count its input by it.
 *
 * It is in session storage only while the page is away. A reload therefore finds it, and a duplicated tab, which
 * starts with a copy of the storage, does not.
 */
export const clientId = sessionStorage.getItem(key) ?? nanoid();

sessionStorage.removeItem(key);
addEventListener("pageshow", () => sessionStorage.removeItem(key));
addEventListener("pagehide", () => sessionStorage.setItem(key, clientId));
