import { useQuery } from "@tanstack/react-query";
import { Share2 } from "lucide-react";
import { Status } from "nice-grpc-common";
import { type ReactNode, useEffect } from "react";
import { hasCode } from "../client/errors";
import { refreshVMs, useLastError, vmQuery } from "../client/queries";
import type { ServerClient } from "../client/server";
import { type VM, VMState } from "../gen/dormouse/v1/vm";
import { ask } from "../ui/ask";
import { showDialog } from "../ui/Dialog";
import { Loading } from "../ui/Placeholder";
import { announce, attempt } from "../ui/Toasts";
import { successorOf, type Tab } from "../workspace/tabs";
import { type Owner, Workspace } from "../workspace/Workspace";
import { navigate } from "./route";
import { ServerPage } from "./ServerPage";
import { ShareDialog } from "./ShareDialog";
import { useShells } from "./useShells";
import { VMMenu } from "./VMMenu";

interface Props<V> {
  client: ServerClient;
  vm: V;
  shell?: string;
  drawerButton: ReactNode;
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
    <ServerPage start={props.drawerButton}>
      <Loading text="Opening the VM…" error={error} />
    </ServerPage>
  );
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

  const actions = (
    <>
      <button
        aria-label="Share"
        disabled={!active}
        onClick={() => active && showDialog(<ShareDialog client={client} vm={vm.id} shellId={active.shell.id} />)}
      >
        <Share2 /> <span className="wide-only">Share</span>
      </button>
      <VMMenu client={client} vm={vm} />
    </>
  );
  return (
    <ServerPage start={drawerButton} title={vm.name} end={actions}>
      <Workspace
        client={client}
        tabs={tabs}
        active={active}
        onSelect={select}
        owner={owner}
        note={vm.state === VMState.AWAKE ? `Awake on node ${vm.node}` : "Asleep. Typing wakes it."}
        empty={{ title: "No shells open", text: "All of a VM's shells share its files, and run on when you leave." }}
        waiting={!shells && <Loading text="Opening the VM…" error={error} />}
      />
    </ServerPage>
  );
}
