import { PanelLeft } from "lucide-react";
import { Status } from "nice-grpc-common";
import { useEffect, useMemo, useState } from "react";
import { explain, hasCode } from "../client/errors";
import { connect } from "../client/server";
import { useToken } from "../client/token";
import { IconButton } from "../ui/IconButton";
import { Loading, Placeholder } from "../ui/Placeholder";
import { recall, remember, useRoute } from "./route";
import { SharedShell } from "./SharedShell";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { useVMList } from "./useVMList";
import { ServerLabel, VMView } from "./VMView";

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

  if (hasCode(list.error, Status.UNAUTHENTICATED, Status.PERMISSION_DENIED)) return <SignIn refusal={list.error} />;

  const drawerButton = (
    <IconButton icon={PanelLeft} label="VMs" className="narrow-only" onClick={() => setDrawerOpen(true)} />
  );
  return (
    <div className="console">
      <Sidebar client={client} list={list} selected={vm} open={drawerOpen || !vm} onDone={() => setDrawerOpen(false)} />
      {vm ? (
        <VMView key={vm} client={client} vm={vm} shell={shell} drawerButton={drawerButton} />
      ) : (
        <main className="page">
          <header className="page-header">
            <ServerLabel />
          </header>
          {list.error ? (
            <Placeholder title="Waiting for the server" text={`${explain(list.error)} This page keeps trying.`} />
          ) : list.vms ? (
            <Placeholder
              title={list.vms.length > 0 || list.search ? "Choose a VM" : "No VMs yet"}
              text="A VM keeps its files and running programs when you close this page, and when the server restarts. Make one with + New VM."
            />
          ) : (
            <Loading text="Connecting…" />
          )}
        </main>
      )}
    </div>
  );
}
