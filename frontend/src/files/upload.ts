import { type DeepPartial, FileKind, type WriteFileRequest } from "../gen/dormouse/v1/file";
import { ask } from "../ui/ask";
import { attempt } from "../ui/Toasts";
import { count } from "../ui/words";
import { currentFolder, type Place } from "./folder";
import { chooseFiles, type LocalFile, readChunks } from "./local";
import { track, type Transfer } from "./transfer";

/** Uploads files into the shell's folder, asking first if that could replace any. */
export function upload(place: Place, chosen: Promise<LocalFile[]>) {
  attempt("Could not upload", async () => {
    const files = await chosen;
    const names = new Set(files.map(({ path }) => path.split("/")[0]!));
    if (names.size === 0) return;
    const folder = await currentFolder(place);
    const what = names.size === 1 ? [...names].join() : count(names.size, "item");
    const total = files.reduce((sum, { contents }) => sum + (contents?.size ?? 0), 0);
    const start = () =>
      track(`Uploading ${what}`, total, async (transfer) => {
        await place.client.writeFile(requests(place.vm, folder, files, transfer), { signal: transfer.signal });
        return `Uploaded ${what} to ${folder}`;
      });

    const taken = (await listNames(place, folder)).filter((name) => names.has(name));
    if (taken.length === 0) return start();
    ask({
      title: "Replace files?",
      text: `${folder} already has ${taken.length > 3 ? `${taken.length} of these names` : taken.join(", ")}.`,
      action: "Replace",
      danger: true,
      run: start,
    });
  });
}

/** Asks the user for files, or for a folder, and uploads them. */
export function chooseAndUpload(place: Place, kind: "files" | "folder") {
  const chosen = chooseFiles({ multiple: true, webkitdirectory: kind === "folder" });
  const describe = (contents: File) => ({ path: contents.webkitRelativePath || contents.name, contents });
  upload(
    place,
    chosen.then((files) => files.map(describe)),
  );
}

async function listNames({ client, vm }: Place, folder: string): Promise<string[]> {
  const names = [];
  let pageToken = "";
  do {
    const page = await client.listFiles({ vm, path: folder, pageToken });
    names.push(...page.entries.map(({ path }) => path));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return names;
}

async function* requests(
  vm: string,
  folder: string,
  files: LocalFile[],
  transfer: Transfer,
): AsyncIterable<DeepPartial<WriteFileRequest>> {
  for (const { path, contents } of files) {
    const kind = contents ? FileKind.REGULAR : FileKind.DIRECTORY;
    const modifyTime = contents && new Date(contents.lastModified);
    yield { vm, file: { path: `${folder}/${path}`, kind, modifyTime } };
    if (contents) yield* readChunks(contents, transfer);
  }
}
