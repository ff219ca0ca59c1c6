import { useMutation } from "@tanstack/react-query";
import { type FormEvent, useRef } from "react";
import { Dialog, showDialog } from "./Dialog";
import { Failure } from "./Failure";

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
  showDialog(<QuestionDialog key={question.title} {...question} />);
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
