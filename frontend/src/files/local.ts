import type { Transfer } from "./transfer";

const chunkBytes = 256 << 10;

/** A file on the user's machine, or with no contents a folder, and its path among those chosen with it. */
export interface LocalFile {
  path: string;
  contents?: File;
}

/** Asks the user for files. There are none if they cancel. */
export function chooseFiles(options: { multiple?: boolean; webkitdirectory?: boolean } = {}): Promise<File[]> {
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true, ...options });
  // Outside the document, it could be collected as garbage before it has had its answer.
  document.body.append(input);
  return new Promise((resolve) => {
    input.onchange = input.oncancel = () => {
      resolve([...(input.files ?? [])]);
      input.remove();
    };
    input.click();
  });
}

/** Lists all that was dropped, parents first and empty folders too. Call it while the drop is being handled. */
export async function droppedFiles({ items }: DataTransfer): Promise<LocalFile[]> {
  const walks = [...items].map(async (item) => {
    const entry = item.webkitGetAsEntry();
    if (entry) return walk(entry);
    // What is dragged from another page is on no disk, so it has no entry.
    const contents = item.getAsFile();
    return contents ? [{ path: contents.name, contents }] : [];
  });
  return (await Promise.all(walks)).flat();
}

async function walk(entry: FileSystemEntry, found: LocalFile[] = []): Promise<LocalFile[]> {
  const path = entry.fullPath.slice(1);
  if (entry.isFile) {
    found.push({ path, contents: await new Promise((...settle) => (entry as FileSystemFileEntry).file(...settle)) });
    return found;
  }
  found.push({ path });
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (batch.length === 0) return found;
    for (const child of batch) await walk(child, found);
  }
}

/** Reads a file in pieces that fit a message, as fast as they are taken. */
export async function* readChunks(file: Blob, { advance }: Transfer): AsyncIterable<{ data: Uint8Array }> {
  for (let at = 0; at < file.size; at += chunkBytes) {
    const data = new Uint8Array(await file.slice(at, at + chunkBytes).arrayBuffer());
    yield { data };
    advance(data.length);
  }
}

/** Gathers a stream in blobs, which a browser can keep on disk. */
export async function gather(parts: AsyncIterable<{ data: Uint8Array }>, { advance }: Transfer): Promise<Blob> {
  const blobs = [];
  for await (const { data } of parts) {
    blobs.push(new Blob([data as Uint8Array<ArrayBuffer>]));
    advance(data.length);
  }
  return new Blob(blobs);
}

/** Hands a file to the browser's downloads, and says so. */
export function save(name: string, contents: Blob): string {
  // With no type, a browser may guess one and add its extension to the name.
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return `Saved ${name}`;
}
