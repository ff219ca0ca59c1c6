import { useQuery } from "@tanstack/react-query";
import { Server, Share2 } from "lucide-react";
import { Status } from "nice-grpc-common";
import { type ReactNode, useEffect } from "react";
import { endpoint } from "../client/endpoint";
import { explain, hasCode } from "../client/errors";
import { refreshVMs, useLastError, vmQuery } from "../client/queries";
import type { ServerClient } from "../client/server";
import { type VM, VMState } from "../gen/dormouse/v1/vm";
import { ask } from "../ui/ask";
import { showDialog } from "../ui/Dialog";
import { Loading, Placeholder } from "../ui/Placeholder";
import { announce, attempt } from "../ui/Toasts";
import { successorOf, type Tab } from "../workspace/tabs";
import { type Owner, Workspace } from "../workspace/Workspace";
import { navigate } from "./route";
import { ShareDialog } from "./ShareDialog";
import { useShells } from "./useShells";
import { VMMenu } from "./VMMenu";

interface Props<V> {
  client: ServerClient;
  vm: V;
  shell?: string;
  drawerButton: ReactNode;
}

/** Says where this page's VMs run. */
export function ServerLabel() {
  return (
    <span className="place" title={`Runs on the server at ${new URL(endpoint).host}`}>
      <Server /> <span>Runs on the server</span>
    </span>
  );
}

/** The VM that the address names. If it is gone, the selection is dropped. */
export function VMView({ vm, ...props }: Props<string>) {
  const query = useQuery(vmQuery(props.client, vm));
  const error = useLastError(query);
  const gone = hasCode(error, Status.NOT_FOUND, Status.INVALID_ARGUMENT);
  useEffect(() => {
    if (!gone) return;
    announce("That VM no longer exists");
    navigate({}, "replace");
  }, [gone]);

  if (query.data) return <OpenVM key={query.data.id} vm={query.data} {...props} />;
  return (
    <main className="page">
      <header className="page-header">
        {props.drawerButton}
        <ServerLabel />
      </header>
      <Waiting error={error} />
    </main>
  );
}

function Waiting({ error }: { error: unknown }) {
  if (!error) return <Loading text="Opening the VM…" />;
  return <Placeholder title="Waiting for the VM" text={`${explain(error)} This page keeps trying.`} />;
}

function OpenVM({ client, vm, shell, drawerButton }: Props<VM>) {
  const { shells, error, add, remove } = useShells(client, vm);
  const tabs: Tab[] = shells?.map((shell) => ({ vm: vm.id, shell })) ?? [];
  const active = tabs.find((tab) => tab.shell.id === shell) ?? tabs[0];
  const select = (tab?: Tab) => navigate({ vm: vm.id, shell: tab?.shell.id }, "replace");

  // The address always names the shell that is shown, so a stale ID is dropped.
  const shown = shells && (active?.shell.id ?? "");
  useEffect(() => {
    if (shown !== undefined && shown !== (shell ?? "")) navigate({ vm: vm.id, shell: shown }, "replace");
  }, [vm.id, shell, shown]);

  const owner: Owner = {
    vm: vm.id,
    async open(request) {
      const shell = await client.openShell({ ...request, vm: vm.id });
      add(shell);
      select({ vm: vm.id, shell });
      await refreshVMs();
    },
    close(tab, session) {
      const hangUp = async () => {
        await client.closeShell({ vm: vm.id, shellId: tab.shell.id }).catch((error) => {
          if (!hasCode(error, Status.NOT_FOUND)) throw error;
        });
        if (tab === active) select(successorOf(tabs, tab));
        remove(tab.shell.id);
        void refreshVMs();
      };
      const running = session?.runningProgram();
      if (!running || running === "bash") return attempt("Could not close the shell", hangUp);
      ask({
        title: "Close this shell?",
        text: `That ends ${running}.`,
        action: "Close shell",
        danger: true,
        run: hangUp,
      });
    },
  };

  const note = vm.state === VMState.AWAKE ? `Awake on node ${vm.node}` : "Asleep. Typing wakes it.";
  return (
    <main className="page">
      <title>{`${vm.name} · Dormouse`}</title>
      <header className="page-header">
        {drawerButton}
        <h1>{vm.name}</h1>
        <ServerLabel />
        <span className="grow" />
        <button
          aria-label="Share"
          disabled={!active}
          onClick={() => active && showDialog(<ShareDialog client={client} vm={vm.id} shellId={active.shell.id} />)}
        >
          <Share2 /> <span className="wide-only">Share</span>
        </button>
        <VMMenu client={client} vm={vm} />
      </header>
      <Workspace client={client} tabs={tabs} active={active} onSelect={select} owner={owner} note={note}>
        {shells ? (
          <Placeholder title="No shells open" text="Open Bash with + shell, or the Pi coding agent with + pi." />
        ) : (
          <Waiting error={error} />
        )}
      </Workspace>
    </main>
  );
}
