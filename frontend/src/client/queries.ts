import { QueryClient, queryOptions, type UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";
import type { Client } from "./client";

/** How often the page asks about what it shows. */
export const pollInterval = 2000;

/** The page's cache of what a host has told it. Polling is its retry, and a host on this machine needs no network. */
export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, networkMode: "always", gcTime: 0 },
    mutations: { networkMode: "always" },
  },
});

/** One VM, kept fresh. Asking does not wake it. */
export function vmQuery(client: Client, vm: string) {
  return queryOptions({
    queryKey: ["vms", "one", vm],
    queryFn: ({ signal }) => client.getVM({ vm }, { signal }),
    refetchInterval: pollInterval,
  });
}

/** Asks again about every VM that is on the page, after a change to one. */
export function refreshVMs(): Promise<void> {
  return queries.invalidateQueries({ queryKey: ["vms"] });
}

/** Why a query last failed. A query that has never had data forgets that each time it tries again. */
export function useLastError({ error, isSuccess }: UseQueryResult): Error | null {
  const [last, setLast] = useState(error);
  const current = isSuccess ? null : (error ?? last);
  if (current !== last) setLast(current);
  return current;
}
