import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { create } from "zustand";
import { IconButton } from "./IconButton";

const useDialog = create<{ content?: ReactNode }>(() => ({}));

/** Shows a `Dialog` over the page, in place of any other. */
export function showDialog(content: ReactNode) {
  useDialog.setState({ content });
}

/** Whether a dialog covers the page. */
export function useDialogOpen(): boolean {
  return useDialog(({ content }) => content !== undefined);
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
