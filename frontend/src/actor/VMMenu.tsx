import { Download, GitFork, Moon, Pencil, Trash2 } from "lucide-react";
import { nanoid } from "nanoid";
import { refreshVMs } from "../client/queries";
import type { ServerClient } from "../client/server";
import { exportVM } from "../files/machine";
import type { VM } from "../gen/dormouse/v1/vm";
import { ask } from "../ui/ask";
import { Menu } from "../ui/Menu";
import { attempt } from "../ui/Toasts";
import { navigate } from "./route";

/** What can be done to a VM as a whole. */
export function VMMenu({ client, vm }: { client: ServerClient; vm: VM }) {
  const rename = () =>
    ask({
      title: "Rename VM",
      field: { label: "Name", initial: vm.name },
      action: "Rename",
      run: (name) => client.updateVM({ vm: vm.id, name: name.trim() }).then(refreshVMs),
    });
  const sleep = () =>
    attempt(`Could not put ${vm.name} to sleep`, () => client.sleepVM({ vm: vm.id }).then(refreshVMs));
  const fork = () =>
    ask({
      title: `Fork ${vm.name}`,
      text: "The copy has the same files and running programs, and then goes its own way.",
      field: { label: "Name of the copy", placeholder: "Leave empty to have one picked", optional: true },
      action: "Fork",
      async run(name) {
        const copy = await client.forkVM({ vm: vm.id, name: name.trim(), requestId: nanoid() });
        navigate({ vm: copy.id });
        await refreshVMs();
      },
    });
  const remove = () =>
    ask({
      title: `Delete ${vm.name}?`,
      text: "Its programs end and its files are discarded. This cannot be undone.",
      action: "Delete",
      danger: true,
      async run() {
        await client.deleteVM({ vm: vm.id });
        navigate({}, "replace");
        await refreshVMs();
      },
    });
  const actions = [
    { icon: Pencil, label: "Rename", run: rename },
    { icon: Moon, label: "Sleep", run: sleep },
    { icon: GitFork, label: "Fork", run: fork },
    { icon: Download, label: "Export", run: () => exportVM(client, vm) },
    { icon: Trash2, label: "Delete", run: remove, danger: true },
  ];
  return <Menu label="VM actions" actions={actions} />;
}
