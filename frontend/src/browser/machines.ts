import { createStore } from "zustand";
import { explain } from "../client/errors";
import type { OpenShellRequest, Shell } from "../gen/dormouse/v1/shell";
import { startTab } from "../tab";
import type { Download } from "../tab/protocol";
import { setToast } from "../ui/Toasts";
import { successorOf, type Tab } from "../workspace/tabs";

interface State {
  tabs: Tab[];
  active?: Tab;
  /** How many VMs are on their way to having a tab. */
  starting: number;
  /** Why the Worker died. */
  crash?: string;
}

/** The VMs in this browser tab, as terminal tabs. */
export type Machines = ReturnType<typeof startMachines>;

/** Starts the Worker. Each VM in it lives as long as it has a terminal tab. */
export function startMachines() {
  const state = createStore<State>(() => ({ tabs: [], starting: 0 }));
  const client = startTab({ onDownloads: downloadToasts(), onCrash: (crash) => state.setState({ crash, tabs: [] }) });

  addEventListener("beforeunload", (event) => {
    if (state.getState().tabs.length > 0) event.preventDefault();
  });

  /** Gives a VM's shells their tabs. A VM that gets none would be out of reach, so it is freed. */
  async function adopt(vm: string, shells: () => Promise<Shell[]>) {
    try {
      const added = (await shells()).map((shell) => ({ vm, shell }));
      state.setState(({ tabs }) => ({ tabs: [...tabs, ...added], active: added[0] }));
    } catch (error) {
      await client.deleteVM({ vm });
      throw error;
    }
  }

  return {
    client,
    state,

    /** Opens a shell in a VM of its own. */
    async open(request: Partial<OpenShellRequest>) {
      state.setState(({ starting }) => ({ starting: starting + 1 }));
      try {
        const { id: vm } = await client.createVM({});
        await adopt(vm, async () => [await client.openShell({ ...request, vm })]);
      } finally {
        state.setState(({ starting }) => ({ starting: starting - 1 }));
      }
    },

    /** Shows an imported VM's shells, or a new one if it has none running. */
    resume(vm: string) {
      return adopt(vm, async () => {
        const running = (await client.listShells({ vm })).shells.filter(({ exit }) => !exit);
        return running.length > 0 ? running : [await client.openShell({ vm })];
      });
    },

    /** Whether closing this tab frees its VM. */
    isLast(tab: Tab) {
      return !state.getState().tabs.some((other) => other.vm === tab.vm && other !== tab);
    },

    async close(tab: Tab) {
      const { vm, shell } = tab;
      await (this.isLast(tab) ? client.deleteVM({ vm }) : client.closeShell({ vm, shellId: shell.id }));
      state.setState(({ tabs, active }) => ({
        tabs: tabs.filter((other) => other !== tab),
        active: tab === active ? successorOf(tabs, tab) : active,
      }));
    },
  };
}

function downloadToasts() {
  let shown: Download[] = [];
  return (downloads: Download[], retry: () => void) => {
    for (const { name } of shown) {
      if (!downloads.some((download) => download.name === name)) setToast(name, undefined);
    }
    for (const { name, loaded, total, error } of downloads) {
      setToast(
        name,
        error
          ? { title: `Could not download ${name}`, failure: explain(error), action: { label: "Retry", run: retry } }
          : { title: `Downloading ${name}`, progress: { done: loaded, total } },
      );
    }
    shown = downloads;
  };
}
