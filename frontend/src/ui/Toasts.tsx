import { X } from "lucide-react";
import { nanoid } from "nanoid";
import { create } from "zustand";
import { explain } from "../client/errors";
import { IconButton } from "./IconButton";
import { bytes } from "./words";

/** A message in the corner of the page. */
interface Toast {
  title: string;
  /** Why it failed. */
  failure?: string;
  /** Bytes done, out of a total that is zero when it is unknown. */
  progress?: { done: number; total: number };
  action?: { label: string; run: () => void };
}

const doneDuration = 4000;

const useToasts = create<Record<string, Toast>>(() => ({}));

/** Shows or replaces the toast with this ID, or removes it. */
export function setToast(id: string, toast: Toast | undefined) {
  const toasts = { ...useToasts.getState() };
  if (toast) toasts[id] = toast;
  else delete toasts[id];
  useToasts.setState(toasts, true);
}

/** Says for a moment that something is done. */
export function announce(title: string, id = nanoid()) {
  setToast(id, { title });
  setTimeout(() => setToast(id, undefined), doneDuration);
}

/** Runs an action, and if it fails shows the title and the cause until they are dismissed. */
export function attempt(title: string, action: () => Promise<unknown>) {
  action().then(
    () => setToast(title, undefined),
    (error) => setToast(title, { title, failure: explain(error) }),
  );
}

/** Where toasts appear. */
export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {Object.entries(useToasts()).map(([id, { title, failure, progress, action }]) => (
        <div key={id} className="toast" role={failure ? "alert" : undefined}>
          <div>
            <strong>{title}</strong>
            {failure && <p className="failure">{failure}</p>}
            {progress && <Progress title={title} {...progress} />}
          </div>
          {action && <button onClick={action.run}>{action.label}</button>}
          {failure && !action && <IconButton icon={X} label="Dismiss" onClick={() => setToast(id, undefined)} />}
        </div>
      ))}
    </div>
  );
}

function Progress({ title, done, total }: { title: string; done: number; total: number }) {
  return (
    <>
      <progress aria-label={title} value={total ? done / total : undefined} />
      <small aria-hidden>{total ? `${bytes(done)} of ${bytes(total)}` : bytes(done)}</small>
    </>
  );
}
