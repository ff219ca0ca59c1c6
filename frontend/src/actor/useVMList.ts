import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { pollInterval, useLastError } from "../client/queries";
import type { ServerClient } from "../client/server";

const pageSize = 50;

/** The sidebar's page of VMs, and the ways to another. */
export type VMList = ReturnType<typeof useVMList>;

/** Follows one page of the server's VMs, so that ten thousand cost the same as fifty. */
export function useVMList(client: ServerClient, token: string) {
  const [search, setSearch] = useState("");
  const [pageTokens, setPageTokens] = useState<string[]>([]);
  const request = { query: search.trim(), pageToken: pageTokens.at(-1), pageSize };
  const query = useQuery({
    queryKey: ["vms", "page", token, request],
    queryFn: ({ signal }) => client.listVMs(request, { signal }),
    refetchInterval: pollInterval,
    placeholderData: keepPreviousData,
  });
  const nextToken = query.data?.nextPageToken;
  return {
    vms: query.data?.vms,
    error: useLastError(query),
    search,
    setSearch: (text: string) => {
      setSearch(text);
      setPageTokens([]);
    },
    page: pageTokens.length + 1,
    previous: pageTokens.length > 0 ? () => setPageTokens(pageTokens.slice(0, -1)) : undefined,
    next: nextToken ? () => query.isPlaceholderData || setPageTokens([...pageTokens, nextToken]) : undefined,
  };
}
