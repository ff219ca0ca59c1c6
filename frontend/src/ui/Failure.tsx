import { explain } from "../client/errors";

/** Says why something failed, if it did. */
export function Failure({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <p className="failure" role="alert">
      {explain(error)}
    </p>
  );
}
