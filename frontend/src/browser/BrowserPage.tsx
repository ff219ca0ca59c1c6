import { AppWindow, Download, FolderOpen } from "lucide-react";
import { useStore } from "zustand";
import { exportVM, importVM } from "../files/machine";
import { Brand } from "../ui/Brand";
import { ask } from "../ui/ask";
import { Loading, Placeholder } from "../ui/Placeholder";
import { attempt } from "../ui/Toasts";
import { type Owner, Workspace } from "../workspace/Workspace";
import type { Machines } from "./machines";

/** The page for VMs that run in this browser tab. */
export function BrowserPage({ machines }: { machines: Machines }) {
  const { client, state } = machines;
  const { tabs, active, starting, crash } = useStore(state);

  if (crash !== undefined) {
    return (
      <Placeholder title="The VMs in this tab have stopped" text={crash}>
        <button onClick={() => location.reload()}>Start again</button>
      </Placeholder>
    );
  }

  const owner: Owner = {
    vm: active?.vm,
    open: (request) => machines.open(request),
    close(tab) {
      if (!machines.isLast(tab)) return attempt("Could not close the shell", () => machines.close(tab));
      ask({
        title: "Discard this VM?",
        text: "Its files and programs are in this tab alone. Download it first to keep them.",
        action: "Discard",
        danger: true,
        run: () => machines.close(tab),
      });
    },
  };
  const download = (vm: string) =>
    attempt("Could not save the VM", async () => exportVM(client, await client.getVM({ vm })));

  return (
    <main className="page">
      <header className="page-header">
        <Brand />
        <span className="place">
          <AppWindow /> Runs in this tab
        </span>
        <span className="grow" />
        <button
          aria-label="Open"
          title="Carry on with a VM that was downloaded or exported"
          onClick={() => void importVM(client, ({ id }) => machines.resume(id))}
        >
          <FolderOpen /> <span className="wide-only">Open</span>
        </button>
        <button
          aria-label="Download"
          title="Save this VM, with its running programs, as one file"
          disabled={!active}
          onClick={() => active && download(active.vm)}
        >
          <Download /> <span className="wide-only">Download</span>
        </button>
      </header>
      <Workspace
        client={client}
        tabs={tabs}
        active={active}
        onSelect={(active) => state.setState({ active })}
        owner={owner}
        note="In memory only: a reload discards it. Download keeps it."
        empty={{
          title: "A VM in this tab",
          text: "Each shell here is a VM of its own, with Bash, Git and Vim. It needs no server, and reaches no host until you allow one.",
        }}
        waiting={starting > 0 && <Loading text="Starting a VM…" />}
      />
    </main>
  );
}
