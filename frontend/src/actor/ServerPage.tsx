import { Server } from "lucide-react";
import type { ReactNode } from "react";
import { endpoint } from "../client/endpoint";

interface Props {
  /** What stands before the title, and what at the header's far end. */
  start?: ReactNode;
  end?: ReactNode;
  title?: string;
  children: ReactNode;
}

/** The frame around whatever a server shows, which says where its VMs run. */
export function ServerPage({ start, title, end, children }: Props) {
  return (
    <main className="page">
      {title && <title>{`${title} · Dormouse`}</title>}
      <header className="page-header">
        {start}
        <div className="heading">
          {title && <h1 title={title}>{title}</h1>}
          <span className="place" title={`Runs on the server at ${new URL(endpoint).host}`}>
            <Server /> Runs on the server
          </span>
        </div>
        {end}
      </header>
      {children}
    </main>
  );
}
