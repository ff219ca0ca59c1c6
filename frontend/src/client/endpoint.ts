const configured = import.meta.env.VITE_DORMOUSE_ENDPOINT as string | undefined;

/** The server's address. It is fixed when the page is built, so that no link can send a token elsewhere. */
export const endpoint = new URL(configured || ".", location.href).href.replace(/\/$/, "");
