import { nanoid } from "nanoid";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Client } from "../client/client";
import { clientId } from "../client/identity";
import { droppedFiles } from "../files/local";
import { upload } from "../files/upload";
import type { OpenShellRequest } from "../gen/dormouse/v1/shell";
import { measureStage } from "../terminal/display";
import { FindBar } from "../terminal/FindBar";
import type { Session } from "../terminal/session";
import { TerminalPane } from "../terminal/TerminalPane";
import { themeEnvironments } from "../terminal/theme";
import { TouchKeys } from "../terminal/TouchKeys";
import { useDialogOpen } from "../ui/Dialog";
import { Placeholder } from "../ui/Placeholder";
import { useSettings } from "../ui/settings";
import { attempt } from "../ui/Toasts";
import { Banners } from "./Banners";
import { Stage } from "./Stage";
import { StatusBar } from "./StatusBar";
import { keyOf, stepFrom, type Tab } from "./tabs";
import { TabStrip } from "./TabStrip";
import { Tools } from "./Tools";
import { useShortcuts } from "./useShortcuts";

/** What the owner of the shells can do, and the holder of a share link cannot. */
export interface Owner {
  /** The VM that files and the allow-list belong to. */
  vm?: string;
  /** Opens a shell and shows it. The request lacks only its VM. */
  open: (request: Partial<OpenShellRequest>) => Promise<void>;
  /** Closes a tab. `session` tells what runs in it. */
  close: (tab: Tab, session?: Session) => void;
}

interface Props {
  client: Client;
  tabs: Tab[];
  active?: Tab;
  onSelect?: (tab: Tab) => void;
  owner?: Owner;
  readOnly?: boolean;
  /** For the status bar. */
  note?: ReactNode;
  /** What to say while there are no tabs, or to show in its place while some may be on their way. */
  empty?: { title: string; text: string };
  waiting?: ReactNode;
}

/** Tabs of terminals and the tools around them: the same for a server's VM, the tab's VMs and a shared shell. */
export function Workspace({ client, tabs, active, onSelect, owner, readOnly = false, note, empty, waiting }: Props) {
  const [sessions, setSessions] = useState<Record<string, Session | undefined>>({});
  const [findRequests, setFindRequests] = useState(0);
  const stage = useRef<HTMLDivElement>(null);
  const toolbar = useRef<HTMLDivElement>(null);
  const start = useRef<HTMLButtonElement>(null);
  const session = active && sessions[keyOf(active)];
  const place = owner?.vm ? { client, vm: owner.vm, shellId: active?.shell.id } : undefined;

  const focusTerminal = () => session?.display.terminal.focus();
  useEffect(() => session?.display.terminal.focus(), [session]);
  // What appeared under a dialog could not take the focus, and what had it before may be gone.
  const dialogOpen = useDialogOpen();
  useEffect(() => {
    if (!dialogOpen && document.activeElement === document.body) (session?.display.terminal ?? start.current)?.focus();
  }, [dialogOpen, session]);

  const select = (tab: Tab) => (tab === active ? focusTerminal() : onSelect?.(tab));
  const close = owner && ((tab: Tab) => owner.close(tab, sessions[keyOf(tab)]));
  const open = (argv: string[]) =>
    attempt(`Could not open ${argv[0] ?? "a shell"}`, async () => {
      const env = themeEnvironments[useSettings.getState().scheme];
      await owner?.open({ argv, env, size: measureStage(stage.current!), clientId, requestId: nanoid() });
    });
  const find = () => setFindRequests(findRequests + 1);

  useShortcuts({
    // Unlike the Clipboard API, this also works on a page that is served over plain HTTP.
    copy: () => document.execCommand("copy"),
    find,
    new: () => open([]),
    previous: () => active && select(stepFrom(tabs, active, -1)),
    next: () => active && select(stepFrom(tabs, active, 1)),
    leave: () => toolbar.current?.querySelector<HTMLElement>("[aria-selected=true]")?.focus(),
  });

  return (
    <div className="workspace">
      <div ref={toolbar} className="toolbar">
        <TabStrip tabs={tabs} active={active} sessions={sessions} onSelect={select} onClose={close} />
        <Tools open={owner && open} place={place} find={session && find} />
      </div>
      <Stage ref={stage} onFiles={place && ((dropped) => upload(place, droppedFiles(dropped)))}>
        {tabs.map((tab) => (
          <TerminalPane
            key={keyOf(tab)}
            client={client}
            vm={tab.vm}
            shellId={tab.shell.id}
            readOnly={readOnly}
            visible={tab === active}
            onSession={(session) => setSessions((sessions) => ({ ...sessions, [keyOf(tab)]: session }))}
          />
        ))}
        {tabs.length === 0 && waiting}
        {tabs.length === 0 && !waiting && empty && (
          <Placeholder {...empty}>
            <button ref={start} autoFocus className="primary" onClick={() => open([])}>
              Start Bash
            </button>
            <button onClick={() => open(["pi"])}>Start Pi</button>
          </Placeholder>
        )}
        {session && <Banners session={session} onClose={close && (() => close(active))} />}
        {session && findRequests > 0 && (
          <FindBar
            key={`find ${keyOf(active)}`}
            display={session.display}
            requests={findRequests}
            onClose={() => {
              setFindRequests(0);
              focusTerminal();
            }}
          />
        )}
      </Stage>
      {!readOnly && <TouchKeys session={session} />}
      <StatusBar session={session}>{note}</StatusBar>
    </div>
  );
}
