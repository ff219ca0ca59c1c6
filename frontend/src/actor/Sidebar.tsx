import { ChevronLeft, ChevronRight, Import, LogOut } from "lucide-react";
import { useEffect, useRef } from "react";
import { signOut } from "../client/token";
import { type VM, VMState } from "../gen/dormouse/v1/vm";
import { Brand } from "../ui/Brand";
import { Failure } from "../ui/Failure";
import { arrowKeys } from "../ui/focus";
import { IconButton } from "../ui/IconButton";
import { bytes, count } from "../ui/words";
import { hrefOf } from "./route";
import type { VMList } from "./useVMList";

interface Props {
  list: VMList;
  selected?: string;
  /** On a narrow screen the sidebar is a drawer, which closes once the user has chosen. */
  open: boolean;
  onDone: () => void;
  onCreate: () => void;
  onImport: () => void;
}

/** The server's VMs, and the ways to get another. */
export function Sidebar({ list, selected, open, onDone, onCreate, onImport }: Props) {
  // The drawer's button comes after it in the page, so the focus must be brought here.
  const sidebar = useRef<HTMLElement>(null);
  useEffect(() => {
    if (open) sidebar.current?.querySelector<HTMLElement>("[aria-current=true]")?.focus();
  }, [open]);
  const moveFocus = arrowKeys("column", "input, nav a");
  return (
    <>
      <aside
        ref={sidebar}
        className="sidebar"
        data-open={open}
        data-alone={!selected}
        onKeyDown={(event) => (event.key === "Escape" ? onDone() : moveFocus(event))}
      >
        <header>
          <Brand />
          <IconButton icon={LogOut} label="Sign out" onClick={signOut} />
        </header>
        <div className="row">
          <button className="primary grow" onClick={onCreate}>
            + New VM
          </button>
          <button title="Make a VM from an exported file" onClick={onImport}>
            <Import /> Import
          </button>
        </div>
        <input
          type="search"
          aria-label="Search VMs"
          placeholder="Search"
          autoCapitalize="off"
          value={list.search}
          onChange={(event) => list.setSearch(event.target.value)}
        />
        <nav key={list.page} aria-label="VMs">
          {list.vms?.map((vm) => (
            <a
              key={vm.id}
              href={hrefOf({ vm: vm.id })}
              aria-current={[vm.id, vm.name].includes(selected ?? "")}
              onClick={onDone}
            >
              <strong title={vm.name} className={vm.state === VMState.AWAKE ? "dot connected" : "dot"}>
                {vm.name}
              </strong>
              <small>{summarize(vm)}</small>
            </a>
          ))}
          {list.vms?.length === 0 && (
            <p className="muted">{list.search ? "No VM has such a name." : "Your VMs will be listed here."}</p>
          )}
        </nav>
        <Failure error={list.error} />
        {(list.previous || list.next) && (
          <footer>
            <IconButton icon={ChevronLeft} label="Previous page" disabled={!list.previous} onClick={list.previous} />
            Page {list.page}
            <IconButton icon={ChevronRight} label="Next page" disabled={!list.next} onClick={list.next} />
          </footer>
        )}
      </aside>
      <div className="scrim" onClick={onDone} />
    </>
  );
}

function summarize({ state, usage }: VM): string {
  const shells = count(usage?.shells ?? 0, "shell");
  if (state !== VMState.AWAKE) return `Asleep · ${shells}`;
  return `Awake · ${shells} · ${bytes(usage?.memoryBytes ?? 0)}`;
}
