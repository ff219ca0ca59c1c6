import type { Client } from "../client/client";
import { type DeepPartial, FileKind, type WriteFileRequest } from "../gen/dormouse/v1/file";
import { ask } from "../ui/Dialog";
import { attempt, track, type Transfer } from "../ui/Toasts";
import { count } from "../ui/words";
import { chooseFiles, type LocalFile, readChunks } from "./local";

const destination = "/workspace";

/** Uploads files into a VM's /workspace, asking first if that could replace any. */
export function upload(client: Client, vm: string, chosen: Promise<LocalFile[]>) {
  attempt("Could not upload", async () => {
    const files = await chosen;
    const names = new Set(files.map(({ path }) => path.split("/")[0]!));
    if (names.size === 0) return;
    const what = names.size === 1 ? [...names].join() : count(names.size, "item");
    const total = files.reduce((sum, { contents }) => sum + (contents?.size ?? 0), 0);
    const start = () =>
      track(`Uploading ${what}`, total, async (transfer) => {
        await client.writeFile(requests(vm, files, transfer), { signal: transfer.signal });
        return `Uploaded ${what} to ${destination}`;
      });

    const taken = (await listNames(client, vm)).filter((name) => names.has(name));
    if (taken.length === 0) return start();
    ask({
      title: "Replace files?",
      text: `${destination} already has ${taken.length > 3 ? `${taken.length} of these names` : taken.join(", ")}.`,
      action: "Replace",
      danger: true,
      run: start,
    });
  });
}

/** Asks the user for files, or for a folder, and uploads them. */
export function chooseAndUpload(client: Client, vm: string, kind: "files" | "folder") {
  const chosen = chooseFiles({ multiple: true, webkitdirectory: kind === "folder" });
  const describe = (contents: File) => ({ path: contents.webkitRelativePath || contents.name, contents });
  upload(
    client,
    vm,
    chosen.then((files) => files.map(describe)),
  );
}

async function listNames(client: Client, vm: string): Promise<string[]> {
  const names = [];
  let pageToken = "";
  do {
    const page = await client.listFiles({ vm, path: destination, pageToken });
    names.push(...page.entries.map(({ path }) => path));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return names;
}

async function* requests(
  vm: string,
  files: LocalFile[],
  transfer: Transfer,
): AsyncIterable<DeepPartial<WriteFileRequest>> {
  for (const { path, contents } of files) {
    const kind = contents ? FileKind.REGULAR : FileKind.DIRECTORY;
    const modifyTime = contents && new Date(contents.lastModified);
    yield { vm, file: { path: `${destination}/${path}`, kind, modifyTime } };
    if (contents) yield* readChunks(contents, transfer);
  }
}
