import { nanoid } from "nanoid";
import { explain } from "../client/errors";
import { announce, setToast } from "../ui/Toasts";

const progressInterval = 100;

/** What a transfer is given to run with. */
export interface Transfer {
  signal: AbortSignal;
  /** Counts bytes as done. */
  advance: (bytes: number) => void;
}

/** Runs a transfer with a progress bar and a way to cancel it. What `run` returns is announced at the end. */
export function track(title: string, total: number, run: (transfer: Transfer) => Promise<string>) {
  const id = nanoid();
  const cancel = new AbortController();
  let done = 0;
  const show = () =>
    setToast(id, { title, progress: { done, total }, action: { label: "Cancel", run: () => cancel.abort() } });
  const timer = setInterval(show, progressInterval);
  show();
  run({ signal: cancel.signal, advance: (bytes) => (done += bytes) })
    .finally(() => clearInterval(timer))
    .then(
      (result) => announce(result, id),
      (error) =>
        setToast(id, cancel.signal.aborted ? undefined : { title: `${title} failed`, failure: explain(error) }),
    );
}
