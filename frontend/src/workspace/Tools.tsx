import { Bot, FileDown, FileUp, FolderUp, Globe, Search, Settings, ShieldCheck } from "lucide-react";
import { askToDownload } from "../files/download";
import type { Place } from "../files/folder";
import { chooseAndUpload } from "../files/upload";
import { showDialog } from "../ui/Dialog";
import { IconButton } from "../ui/IconButton";
import { type Action, Menu } from "../ui/Menu";
import { NetworkDialog } from "./NetworkDialog";
import { providerHosts, useAllowProviders } from "./providers";
import { SettingsDialog } from "./SettingsDialog";

const mockPi = ["pi", "--provider", "mock", "--model", "mock"];

interface Props {
  /** Each is absent when the user cannot do it: open a program, reach a VM's files and network, or search a terminal. */
  open?: (argv: string[]) => void;
  place?: Place;
  find?: () => void;
}

/** The buttons beside the tabs. Where there is little room, all but two fold into a menu. */
export function Tools({ open, place, find }: Props) {
  const allowProviders = useAllowProviders(place);
  const launchers = [
    open && {
      icon: Bot,
      label: "+ pi (mock)",
      hint: "Open Pi with a mock model that needs no key or network",
      run: () => open(mockPi),
    },
    allowProviders && {
      icon: ShieldCheck,
      label: "Allow model providers",
      hint: `Let this VM reach ${providerHosts.join(", ")}`,
      run: allowProviders,
    },
  ].filter((launcher) => launcher !== undefined);
  const tools: Action[] = [
    ...(find ? [{ icon: Search, label: "Find", run: find }] : []),
    ...(place ? vmTools(place) : []),
    { icon: Settings, label: "Settings", run: () => showDialog(<SettingsDialog />) },
  ];
  return (
    <>
      {open && (
        <>
          <button className="quiet" title="Open Bash" onClick={() => open([])}>
            + shell
          </button>
          <button className="quiet" title="Open the Pi coding agent" onClick={() => open(["pi"])}>
            + pi
          </button>
        </>
      )}
      {launchers.map(({ label, hint, run }) => (
        <button key={label} className="quiet unfolded" title={hint} onClick={run}>
          {label}
        </button>
      ))}
      <span className="grow" />
      {tools.map(({ icon, label, run }) => (
        <IconButton key={label} className="unfolded" icon={icon} label={label} onClick={run} />
      ))}
      <Menu className="folded" label="Tools" actions={[...launchers, ...tools]} />
    </>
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
