import { useQuery } from "@tanstack/react-query";
import { Status } from "nice-grpc-common";
import { useMemo } from "react";
import { hasCode } from "../client/errors";
import { pollInterval, useLastError } from "../client/queries";
import { connect } from "../client/server";
import { Brand } from "../ui/Brand";
import { Loading, Placeholder } from "../ui/Placeholder";
import { Workspace } from "../workspace/Workspace";
import { ServerPage } from "./ServerPage";
import { describeShare } from "./ShareDialog";

const isRefusal = (error: unknown) =>
  hasCode(error, Status.UNAUTHENTICATED, Status.PERMISSION_DENIED, Status.NOT_FOUND);

/** What a share link opens: one shell. It calls with the link's token, never with the browser's own. */
export function SharedShell({ token }: { token: string }) {
  // A mangled link must be refused like any other, not break the header that carries it.
  const client = useMemo(() => connect(encodeURI(token)), [token]);
  const query = useQuery({
    queryKey: ["share", token],
    queryFn: ({ signal }) => client.getShare({}, { signal }),
    refetchInterval: ({ state }) => !isRefusal(state.error) && pollInterval,
  });
  const error = useLastError(query);
  const share = query.data;

  if (isRefusal(error)) {
    return (
      <Placeholder title="This link does not work" text="It has expired or was revoked. Ask its sender for another." />
    );
  }
  if (!share) return <Loading text="Opening the shared shell…" error={error} />;
  const tab = { vm: share.vmId, shell: { id: share.shellId, program: "", argv: [] } };
  return (
    <ServerPage start={<Brand />} title={share.writable ? "Shared shell" : "Shared shell, read-only"}>
      <Workspace client={client} tabs={[tab]} active={tab} readOnly={!share.writable} note={describeShare(share)} />
    </ServerPage>
  );
}
