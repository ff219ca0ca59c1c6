import { FileDown, FileUp, FolderUp, Globe, Search, Settings } from "lucide-react";
import { nanoid } from "nanoid";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import type { Client } from "../client/client";
import { clientId } from "../client/identity";
import { askToDownload } from "../files/download";
import type { Place } from "../files/folder";
import { droppedFiles } from "../files/local";
import { chooseAndUpload, upload } from "../files/upload";
import type { OpenShellRequest } from "../gen/dormouse/v1/shell";
import { measureStage } from "../terminal/display";
import { FindBar } from "../terminal/FindBar";
import { type Shortcut, shortcutOf } from "../terminal/keys";
import type { Session } from "../terminal/session";
import { TerminalPane } from "../terminal/TerminalPane";
import { themeEnvironments } from "../terminal/theme";
import { TouchKeys } from "../terminal/TouchKeys";
import { showDialog } from "../ui/Dialog";
import { IconButton } from "../ui/IconButton";
import { type Action, Menu } from "../ui/Menu";
import { useSettings } from "../ui/settings";
import { attempt } from "../ui/Toasts";
import { AllowProviders, NetworkDialog } from "./Network";
import { SettingsDialog } from "./SettingsDialog";
import { Stage } from "./Stage";
import { Banners, StatusBar } from "./Status";
import { keyOf, stepFrom, type Tab } from "./tabs";
import { TabStrip } from "./TabStrip";

const programs = [
  { label: "+ shell", argv: [], hint: "Open Bash" },
  { label: "+ pi", argv: ["pi"], hint: "Open the Pi coding agent" },
  {
    label: "+ pi (mock)",
    argv: ["pi", "--provider", "mock", "--model", "mock"],
    hint: "Open Pi with a mock model that needs no key or network",
  },
];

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
  /** What to show while there are no tabs. */
  children?: ReactNode;
}

/** Tabs of terminals and the tools around them: the same for a server's VM, the tab's VMs and a shared shell. */
export function Workspace({ client, tabs, active, onSelect, owner, readOnly = false, note, children }: Props) {
  const [sessions, setSessions] = useState<Record<string, Session | undefined>>({});
  const [findRequests, setFindRequests] = useState(0);
  const stage = useRef<HTMLDivElement>(null);
  const toolbar = useRef<HTMLDivElement>(null);
  const session = active && sessions[keyOf(active)];
  const vm = owner?.vm;
  const place = vm ? { client, vm, shellId: active?.shell.id } : undefined;

  const focusTerminal = () => session?.display.terminal.focus();
  useEffect(() => session?.display.terminal.focus(), [session]);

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

  const tools: Action[] = [
    ...(session ? [{ icon: Search, label: "Find", run: find }] : []),
    ...(place ? vmTools(place) : []),
    { icon: Settings, label: "Settings", run: () => showDialog(<SettingsDialog />) },
  ];

  return (
    <div className="workspace">
      <div ref={toolbar} className="toolbar">
        <TabStrip tabs={tabs} active={active} sessions={sessions} onSelect={select} onClose={close} />
        {owner && (
          <div className="launchers">
            {programs.map(({ label, argv, hint }) => (
              <button key={label} className="quiet" title={hint} onClick={() => open(argv)}>
                {label}
              </button>
            ))}
            {vm && <AllowProviders client={client} vm={vm} />}
          </div>
        )}
        <div className="tools">
          {tools.map(({ icon, label, run }) => (
            <IconButton key={label} className="wide-only" icon={icon} label={label} onClick={run} />
          ))}
          <Menu className="narrow-only" label="Tools" actions={tools} />
        </div>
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
        {tabs.length === 0 && children}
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

function vmTools(place: Place): Action[] {
  return [
    { icon: FileUp, label: "Upload files", run: () => chooseAndUpload(place, "files") },
    { icon: FolderUp, label: "Upload a folder", run: () => chooseAndUpload(place, "folder") },
    { icon: FileDown, label: "Download a file or folder", run: () => askToDownload(place) },
    { icon: Globe, label: "Network", run: () => showDialog(<NetworkDialog {...place} />) },
  ];
}

/** A shortcut with no handler, such as paste, is left to the browser. */
function useShortcuts(handlers: Partial<Record<Shortcut, () => unknown>>) {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const shortcut = shortcutOf(event);
    const handler = shortcut && handlers[shortcut];
    if (!handler || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    handler();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
