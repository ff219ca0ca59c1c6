import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type FormEvent, type ReactNode, useEffect, useId, useRef } from "react";
import { create } from "zustand";
import { explain } from "../client/errors";
import { IconButton } from "./IconButton";

const useDialog = create<{ content?: ReactNode }>(() => ({}));

/** Shows a `Dialog` over the page, in place of any other. */
export function showDialog(content: ReactNode) {
  useDialog.setState({ content });
}

/** Where dialogs appear. */
export function DialogHost() {
  return useDialog().content;
}

/** A modal dialog. The browser keeps the focus inside it, closes it on Escape, and then puts the focus back. */
export function Dialog({ title, children }: { title: string; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={() => showDialog(undefined)}>
      <h2 id={heading}>{title}</h2>
      {children}
      <IconButton icon={X} label="Close" className="dismiss" onClick={() => dialog.current?.close()} />
    </dialog>
  );
}

/** Says why something failed, if it did. */
export function Failure({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <p className="failure" role="alert">
      {explain(error)}
    </p>
  );
}

interface Question {
  title: string;
  text?: string;
  /** The one thing to type, if the question is not just yes or no. */
  field?: { label: string; initial?: string; placeholder?: string; optional?: boolean };
  /** The label of the button that goes ahead. */
  action: string;
  danger?: boolean;
  /** The dialog stays open until this is done, and shows why if it fails. */
  run: (answer: string) => unknown;
}

/** Asks the user before doing something. */
export function ask(question: Question) {
  showDialog(<QuestionDialog {...question} />);
}

function QuestionDialog({ title, text, field, action, danger, run }: Question) {
  const form = useRef<HTMLFormElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const close = () => form.current?.closest("dialog")?.close();
  const answer = useMutation({ mutationFn: async (text: string) => await run(text), onSuccess: close });
  const submit = (event: FormEvent) => {
    event.preventDefault();
    if (!answer.isPending) answer.mutate(input.current?.value ?? "");
  };
  return (
    <Dialog title={title}>
      <form ref={form} onSubmit={submit}>
        {text && <p>{text}</p>}
        {field && (
          <label className="field">
            {field.label}
            <input
              ref={input}
              defaultValue={field.initial}
              placeholder={field.placeholder}
              required={!field.optional}
              autoCapitalize="off"
              spellCheck={false}
              onFocus={(event) => event.target.select()}
            />
          </label>
        )}
        <Failure error={answer.error} />
        <div className="row end">
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button className={danger ? "danger" : "primary"} aria-busy={answer.isPending}>
            {action}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
