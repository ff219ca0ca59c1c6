import { useMutation, useQuery } from "@tanstack/react-query";
import { type FormEvent, useRef, useState } from "react";
import type { ServerClient } from "../client/server";
import type { Share } from "../gen/dormouse/v1/share";
import { Dialog } from "../ui/Dialog";
import { Failure } from "../ui/Failure";
import { hrefOf } from "./route";

const hour = 3600;
const lifetimes = { "1 hour": hour, "1 day": 24 * hour, "7 days": 7 * 24 * hour, "30 days": 30 * 24 * hour };

/** "Read-only, until Jan 3, 2027, 9:00 AM". */
export function describeShare({ writable, expireTime }: Share): string {
  const until = expireTime?.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return `${writable ? "Writable" : "Read-only"}, until ${until}`;
}

/** Makes, lists and revokes the links that open one shell. */
export function ShareDialog({ client, vm, shellId }: { client: ServerClient; vm: string; shellId: string }) {
  const [writable, setWritable] = useState(false);
  const [seconds, setSeconds] = useState(lifetimes["1 day"]);
  const list = useQuery({ queryKey: ["shares", vm], queryFn: ({ signal }) => client.listShares({ vm }, { signal }) });
  const create = useMutation({
    mutationFn: () => client.shareShell({ vm, shellId, writable, lifetime: { seconds } }),
    onSuccess: () => list.refetch(),
  });
  const revoke = useMutation({
    mutationFn: (id: string) => client.revokeShare({ id }),
    onSuccess: (_, id) => {
      if (id === create.data?.id) create.reset();
      return list.refetch();
    },
  });
  const submit = (event: FormEvent) => {
    event.preventDefault();
    create.mutate();
  };
  return (
    <Dialog title="Share this shell">
      <p>
        {writable
          ? "Anyone with the link can type in this shell, and so reach every file and program in its VM."
          : "Anyone with the link can watch this shell, its earlier output included, and nothing else."}
      </p>
      <form className="row wrap" onSubmit={submit}>
        <select aria-label="Access" onChange={(event) => setWritable(event.target.value === "Writable")}>
          <option>Read-only</option>
          <option>Writable</option>
        </select>
        <select aria-label="Expires after" value={seconds} onChange={(event) => setSeconds(Number(event.target.value))}>
          {Object.entries(lifetimes).map(([label, seconds]) => (
            <option key={label} value={seconds}>
              {label}
            </option>
          ))}
        </select>
        <button className="primary grow">Create link</button>
      </form>
      {create.data && <NewLink key={create.data.id} token={create.data.token} />}
      <Failure error={create.error ?? revoke.error ?? list.error} />
      <ul className="entries">
        {list.data?.shares
          .filter((share) => share.shellId === shellId)
          .map((share) => (
            <li key={share.id}>
              {describeShare(share)}
              <button className="quiet destructive" onClick={() => revoke.mutate(share.id)}>
                Revoke
              </button>
            </li>
          ))}
      </ul>
    </Dialog>
  );
}

function NewLink({ token }: { token: string }) {
  const input = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState(false);
  const copy = () => {
    input.current?.select();
    setCopied(document.execCommand("copy"));
  };
  return (
    <div className="field">
      Copy the link now: it is not shown again.
      <div className="row">
        <input
          ref={input}
          readOnly
          aria-label="Link"
          value={location.origin + location.pathname + hrefOf({ share: token })}
        />
        <button autoFocus onClick={copy}>
          {copied ? "Copied" : "Copy"}
        </button>
      </div>
    </div>
  );
}
