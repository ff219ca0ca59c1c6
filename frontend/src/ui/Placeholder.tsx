import type { ReactNode } from "react";

/** Fills a space that has nothing to show yet: says why, and offers what to do. */
export function Placeholder({ title, text, children }: { title: string; text?: ReactNode; children?: ReactNode }) {
  return (
    <section className="placeholder">
      <img src="favicon.svg" alt="" />
      <h2>{title}</h2>
      {text && <p>{text}</p>}
      {children && <div className="row">{children}</div>}
    </section>
  );
}

/** Fills a space while its contents are on their way. It fades in, so that a quick answer shows no flash. */
export function Loading({ text }: { text: string }) {
  return (
    <section className="placeholder loading" role="status">
      <span className="spinner" />
      <p>{text}</p>
    </section>
  );
}
