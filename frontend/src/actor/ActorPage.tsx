import { PanelLeft } from "lucide-react";
import { nanoid } from "nanoid";
import { Status } from "nice-grpc-common";
import { useEffect, useMemo, useState } from "react";
import { hasCode } from "../client/errors";
import { refreshVMs } from "../client/queries";
import { connect } from "../client/server";
import { useToken } from "../client/token";
import { importVM } from "../files/machine";
import type { VM } from "../gen/dormouse/v1/vm";
import { IconButton } from "../ui/IconButton";
import { Loading, Placeholder } from "../ui/Placeholder";
import { attempt } from "../ui/Toasts";
import { navigate, recall, remember, useRoute } from "./route";
import { ServerPage } from "./ServerPage";
import { SharedShell } from "./SharedShell";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { useVMList } from "./useVMList";
import { VMView } from "./VMView";

/** The page for VMs that run on a server. */
export function ActorPage() {
  const { share } = useRoute();
  const token = useToken();
  if (share) return <SharedShell key={share} token={share} />;
  return token ? <Console key={token} token={token} /> : <SignIn />;
}

function Console({ token }: { token: string }) {
  const client = useMemo(() => connect(token), [token]);
  const list = useVMList(client, token);
  const { vm, shell } = useRoute();
  const [drawerOpen, setDrawerOpen] = useState(false);

  useEffect(recall, []);
  useEffect(() => remember({ vm, shell }), [vm, shell]);

  if (hasCode(list.error, Status.UNAUTHENTICATED, Status.PERMISSION_DENIED)) return <SignIn refused />;

  const show = (vm: VM) => {
    navigate({ vm: vm.id });
    setDrawerOpen(false);
    return refreshVMs();
  };
  const create = () => attempt("Could not create a VM", () => client.createVM({ requestId: nanoid() }).then(show));
  const drawerButton = (
    <IconButton icon={PanelLeft} label="VMs" className="narrow-only" onClick={() => setDrawerOpen(true)} />
  );
  return (
    <div className="console">
      <Sidebar
        onCreate={create}
        onImport={() => void importVM(client, show)}
        list={list}
        selected={vm}
        open={drawerOpen || !vm}
        onDone={() => setDrawerOpen(false)}
      />
      {vm ? (
        <VMView key={vm} client={client} vm={vm} shell={shell} drawerButton={drawerButton} />
      ) : (
        <ServerPage>
          {list.error || !list.vms ? (
            <Loading text="Connecting…" error={list.error} />
          ) : (
            <Placeholder
              title={list.vms.length > 0 || list.search ? "Choose a VM" : "No VMs yet"}
              text="A VM keeps its files and running programs when you close this page, and when the server restarts."
            >
              <button className="primary" onClick={create}>
                Make a VM
              </button>
            </Placeholder>
          )}
        </ServerPage>
      )}
    </div>
  );
}
