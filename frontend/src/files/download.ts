import { createTarPacker, type TarHeader } from "modern-tar";
import { FileKind, type ReadFileResponse } from "../gen/dormouse/v1/file";
import { ask } from "../ui/ask";
import { currentFolder, nameOf, type Place, resolve } from "./folder";
import { gather, save } from "./local";
import { track, type Transfer } from "./transfer";

const tarTypes: Partial<Record<FileKind, TarHeader["type"]>> = {
  [FileKind.REGULAR]: "file",
  [FileKind.DIRECTORY]: "directory",
  [FileKind.SYMLINK]: "symlink",
  [FileKind.HARD_LINK]: "link",
};

/** Asks for a path in a VM, and saves the file, or the folder as a tar archive. */
export function askToDownload(place: Place) {
  const { client, vm } = place;
  ask({
    title: "Download a file or folder",
    text: "A folder is saved as a tar archive, with its modes and links.",
    field: { label: "Path, absolute or from this shell's folder", initial: "." },
    action: "Download",
    async run(typed) {
      const path = resolve(await currentFolder(place), typed);
      const { file } = await client.listFiles({ vm, path, pageSize: 1 });
      const name = nameOf(path);
      const isFolder = file?.kind === FileKind.DIRECTORY;
      track(`Downloading ${name}`, isFolder ? 0 : (file?.size ?? 0), async (transfer) => {
        // A recursive read sends a link as it is, so "/." steps through one that names the folder.
        const request = isFolder ? { vm, path: `${path}/.`, recursive: true } : { vm, path };
        const parts = client.readFile(request, { signal: transfer.signal });
        return isFolder
          ? save(`${name}.tar`, await pack(name, parts, transfer))
          : save(name, await gather(parts, transfer));
      });
    },
  });
}

async function pack(root: string, parts: AsyncIterable<ReadFileResponse>, { advance }: Transfer): Promise<Blob> {
  const { readable, controller } = createTarPacker();
  const archive = new Response(readable).blob();
  const inArchive = (path: string) => (path === "." ? root : `${root}/${path}`);
  let body: WritableStreamDefaultWriter<Uint8Array> | undefined;
  for await (const { file, data } of parts) {
    if (file) {
      await body?.close();
      const type = tarTypes[file.kind];
      const header = {
        name: inArchive(file.path),
        type,
        size: type === "file" ? file.size : 0,
        mode: file.mode,
        mtime: file.modifyTime,
        linkname: type === "link" ? inArchive(file.target) : file.target,
      };
      // A FIFO or a device has no contents to take away.
      body = type && controller.add(header).getWriter();
    }
    if (data.length > 0) await body?.write(data);
    advance(data.length);
  }
  await body?.close();
  controller.finalize();
  return archive;
}
