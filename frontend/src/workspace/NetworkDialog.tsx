import { useMutation, useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type FormEvent, useState } from "react";
import type { Client } from "../client/client";
import { refreshVMs, vmQuery } from "../client/queries";
import type { UpdateVMRequest } from "../gen/dormouse/v1/vm";
import { Dialog } from "../ui/Dialog";
import { Failure } from "../ui/Failure";
import { IconButton } from "../ui/IconButton";

/** Shows and edits a VM's allow-list. */
export function NetworkDialog({ client, vm }: { client: Client; vm: string }) {
  const [host, setHost] = useState("");
  const hosts = useQuery(vmQuery(client, vm)).data?.allowedHosts ?? [];
  const update = useMutation({
    mutationFn: (change: Partial<UpdateVMRequest>) => client.updateVM({ vm, ...change }),
    onSuccess: refreshVMs,
  });
  const add = (event: FormEvent) => {
    event.preventDefault();
    update.mutate({ allowHosts: [host.trim()] }, { onSuccess: () => setHost("") });
  };
  return (
    <Dialog title="Network">
      <p>Programs in this VM can send HTTP requests to these hosts, and to no others.</p>
      <form className="row" onSubmit={add}>
        <input
          required
          aria-label="Host"
          placeholder="github.com"
          autoCapitalize="off"
          spellCheck={false}
          value={host}
          onChange={(event) => setHost(event.target.value)}
        />
        <button className="primary">Allow</button>
      </form>
      <Failure error={update.error} />
      <ul className="entries">
        {hosts.map((host) => (
          <li key={host}>
            <code>{host}</code>
            <IconButton icon={X} label={`Deny ${host}`} onClick={() => update.mutate({ denyHosts: [host] })} />
          </li>
        ))}
        {hosts.length === 0 && <li className="muted">No host is allowed.</li>}
      </ul>
    </Dialog>
  );
}
