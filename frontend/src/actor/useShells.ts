import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { pollInterval, queries, useLastError } from "../client/queries";
import type { ServerClient } from "../client/server";
import type { Shell } from "../gen/dormouse/v1/shell";
import { type VM, VMState } from "../gen/dormouse/v1/vm";

/**
 * Follows a VM's shells. Listing them wakes the VM, and polling would keep it awake for ever, so they are listed when
 * the VM is chosen, and after that only when it is awake and their number or the newest is not what the page has.
 */
export function useShells(client: ServerClient, vm: VM) {
  const queryKey = ["shells", vm.id];
  const query = useQuery({
    queryKey,
    queryFn: async ({ signal }) => (await client.listShells({ vm: vm.id }, { signal })).shells,
    staleTime: Infinity,
    refetchInterval: ({ state }) => state.status === "error" && pollInterval,
  });

  const reported = vm.state === VMState.AWAKE && vm.usage && `${vm.usage.shells} ${vm.usage.newestShellId}`;
  const listed = query.data && `${query.data.length} ${query.data.at(-1)?.id ?? ""}`;
  const reconcile = useEffectEvent(() => {
    if (reported && listed && reported !== listed) void query.refetch();
  });
  useEffect(() => reconcile(), [reported, listed]);

  const edit = (change: (shells: Shell[]) => Shell[]) => {
    // A listing that is on its way may be from before the change.
    if (queries.isFetching({ queryKey })) void query.refetch();
    queries.setQueryData<Shell[]>(queryKey, (shells = []) => change(shells));
  };
  return {
    shells: query.data,
    error: useLastError(query),
    add: (shell: Shell) => edit((shells) => [...shells.filter(({ id }) => id !== shell.id), shell]),
    remove: (id: string) => edit((shells) => shells.filter((shell) => shell.id !== id)),
  };
}
