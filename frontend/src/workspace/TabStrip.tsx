import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import type { Session } from "../terminal/session";
import { useSessionState } from "../terminal/useSessionState";
import { arrowKeys } from "../ui/focus";
import { describeExit, keyOf, type Tab } from "./tabs";

interface Props {
  tabs: Tab[];
  active?: Tab;
  sessions: Record<string, Session | undefined>;
  onSelect: (tab: Tab) => void;
  onClose?: (tab: Tab) => void;
}

/** The row of tabs. It is one stop for the Tab key: arrows move along it, Enter chooses and Delete closes. */
export function TabStrip({ tabs, active, sessions, onSelect, onClose }: Props) {
  return (
    <div
      className="tabs"
      role="tablist"
      aria-label="Shells"
      onKeyDown={arrowKeys("row", "[role=tab]")}
      onWheel={(event) => (event.currentTarget.scrollLeft += event.deltaY)}
    >
      {tabs.map((tab, index) => (
        <TabButton
          key={keyOf(tab)}
          number={index + 1}
          tab={tab}
          session={sessions[keyOf(tab)]}
          selected={tab === active}
          onSelect={() => onSelect(tab)}
          onClose={onClose && (() => onClose(tab))}
        />
      ))}
    </div>
  );
}

interface TabProps {
  number: number;
  tab: Tab;
  session?: Session;
  selected: boolean;
  onSelect: () => void;
  onClose?: () => void;
}

function TabButton({ number, tab, session, selected, onSelect, onClose }: TabProps) {
  const { title, program, connection } = useSessionState(session);
  const label = title || program || tab.shell.program || tab.shell.argv[0] || "shell";
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (!selected) return;
    // A new title, or a new button beside the strip, can push it out of sight again.
    const element = button.current!;
    const observer = new ResizeObserver(() => element.scrollIntoView({ block: "nearest", inline: "nearest" }));
    observer.observe(element);
    observer.observe(element.parentElement!);
    return () => observer.disconnect();
  }, [selected]);
  return (
    <button
      ref={button}
      role="tab"
      aria-selected={selected}
      aria-keyshortcuts={onClose && "Delete"}
      tabIndex={selected ? 0 : -1}
      title={label}
      onClick={onSelect}
      onKeyDown={(event) => event.key === "Delete" && onClose?.()}
    >
      <span className="number">{number}</span>
      <span className="label">{label}</span>
      {connection.state === "exited" && (
        <span className={connection.exit.code ? "badge bad" : "badge"}>{describeExit(connection.exit)}</span>
      )}
      {onClose && (
        <span
          className="close"
          title="Close this shell"
          aria-hidden
          onClick={(event) => {
            event.stopPropagation();
            onClose();
          }}
        >
          <X />
        </span>
      )}
    </button>
  );
}
