import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

type Props = { icon: LucideIcon; label: string } & ComponentProps<"button">;

/** A button that shows an icon, and says its label to a pointer and to a screen reader. */
export function IconButton({ icon: Icon, label, className = "", ...button }: Props) {
  return (
    <button type="button" className={`icon ${className}`} aria-label={label} title={label} {...button}>
      <Icon />
    </button>
  );
}
