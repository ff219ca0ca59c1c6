import { type DragEvent, type ReactNode, type Ref, useState } from "react";

interface Props {
  ref: Ref<HTMLDivElement>;
  /** Takes files that are dropped. Without it, none can be. */
  onFiles?: (dropped: DataTransfer) => void;
  children: ReactNode;
}

/** The space that the terminals fill, and that files are dropped on. */
export function Stage({ ref, onFiles, children }: Props) {
  const [dragging, setDragging] = useState(false);
  const accepts = (event: DragEvent) => !!onFiles && event.dataTransfer.types.includes("Files");
  return (
    <div
      ref={ref}
      className="stage"
      onDragOver={(event) => setDragging(accepts(event))}
      onDragLeave={(event) => event.currentTarget.contains(event.relatedTarget as Node | null) || setDragging(false)}
      onDrop={(event) => {
        setDragging(false);
        if (accepts(event)) onFiles?.(event.dataTransfer);
      }}
    >
      {children}
      {dragging && <div className="drop-hint">Drop to upload to this shell's folder</div>}
    </div>
  );
}
