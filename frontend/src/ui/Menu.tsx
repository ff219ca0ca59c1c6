import { Ellipsis, type LucideIcon } from "lucide-react";
import { useId } from "react";
import { arrowKeys } from "./focus";
import { IconButton } from "./IconButton";

/** One thing that a menu offers. */
export interface Action {
  icon: LucideIcon;
  label: string;
  run: () => void;
  danger?: boolean;
}

/** A button that opens a list of actions. The browser's popover closes it on Escape or a click elsewhere. */
export function Menu({ label, actions, className }: { label: string; actions: Action[]; className?: string }) {
  const id = useId();
  return (
    <>
      <IconButton icon={Ellipsis} label={label} className={className} aria-haspopup="menu" popoverTarget={id} />
      <div
        id={id}
        className="menu"
        role="menu"
        popover="auto"
        onKeyDown={arrowKeys("column", "button")}
        onToggle={(event) => event.newState === "open" && event.currentTarget.querySelector("button")?.focus()}
      >
        {actions.map(({ icon: Icon, label, run, danger }) => (
          <button
            key={label}
            role="menuitem"
            className={danger ? "destructive" : undefined}
            onClick={(event) => {
              // Hiding puts the focus back, which is where a dialog that the action opens must return it to.
              event.currentTarget.parentElement?.hidePopover();
              run();
            }}
          >
            <Icon /> {label}
          </button>
        ))}
      </div>
    </>
  );
}
