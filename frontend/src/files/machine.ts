import type { Client } from "../client/client";
import type { VM } from "../gen/dormouse/v1/vm";
import { chooseFiles, gather, readChunks, save } from "./local";
import { track } from "./transfer";

/** Saves a VM, running programs and all, in the format of `dormouse export`. */
export function exportVM(client: Client, { id, name }: VM) {
  track(`Saving ${name}`, 0, async (transfer) =>
    save(`${name}.dormouse`, await gather(client.exportVM({ vm: id }, { signal: transfer.signal }), transfer)),
  );
}

/** Asks the user for such a file, and makes a VM of it. */
export async function importVM(client: Client, show: (vm: VM) => Promise<void>) {
  const [file] = await chooseFiles();
  if (!file) return;
  track(`Opening ${file.name}`, file.size, async (transfer) => {
    await show(await client.importVM(readChunks(file, transfer), { signal: transfer.signal }));
    return `Opened ${file.name}`;
  });
}
