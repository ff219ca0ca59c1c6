import type { ReactNode } from "react";
import { explain } from "../client/errors";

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

/** Fills a space while its contents are on their way, and says what holds them up. A quick answer shows no flash. */
export function Loading({ text, error }: { text: string; error?: unknown }) {
  if (error) return <Placeholder title="Waiting for the server" text={`${explain(error)} This page keeps trying.`} />;
  return (
    <section className="placeholder loading" role="status">
      <span className="spinner" />
      <p>{text}</p>
    </section>
  );
}
