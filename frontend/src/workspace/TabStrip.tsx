import { X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef } from "react";
import type { Session } from "../terminal/session";
import { useSessionState } from "../terminal/useSessionState";
import { describeExit, keyOf, stepFrom, type Tab } from "./tabs";

interface Props {
  tabs: Tab[];
  active?: Tab;
  sessions: Record<string, Session | undefined>;
  onSelect: (tab: Tab) => void;
  onClose?: (tab: Tab) => void;
}

/** The row of tabs. It is one stop for the Tab key: arrows move along it, Enter chooses and Delete closes. */
export function TabStrip({ tabs, active, sessions, onSelect, onClose }: Props) {
  const onKeyDown = (event: KeyboardEvent<HTMLElement>, tab: Tab) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) {
      const next = event.currentTarget.parentElement?.children[tabs.indexOf(stepFrom(tabs, tab, step))];
      (next as HTMLElement).focus();
    }
    if (event.key === "Delete") onClose?.(tab);
  };
  return (
    <div className="tabs" role="tablist" aria-label="Shells">
      {tabs.map((tab, index) => (
        <TabButton
          key={keyOf(tab)}
          number={index + 1}
          tab={tab}
          session={sessions[keyOf(tab)]}
          selected={tab === active}
          onSelect={() => onSelect(tab)}
          onClose={onClose && (() => onClose(tab))}
          onKeyDown={(event) => onKeyDown(event, tab)}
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
  onKeyDown: (event: KeyboardEvent<HTMLElement>) => void;
}

function TabButton({ number, tab, session, selected, onSelect, onClose, onKeyDown }: TabProps) {
  const { title, program, connection } = useSessionState(session);
  const label = title || program || tab.shell.program || "shell";
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (selected) button.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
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
      onKeyDown={onKeyDown}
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
