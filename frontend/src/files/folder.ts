import type { Client } from "../client/client";

const workspace = "/workspace";
const home = "/home/user";

/** Where files come from and go to: a VM, as seen from one of its shells if it has any. */
export interface Place {
  client: Client;
  vm: string;
  shellId?: string;
}

/** The folder that the shell is in just now. Without such a shell or such a folder, it is where shells start. */
export async function currentFolder({ client, vm, shellId }: Place): Promise<string> {
  const { shells } = await client.listShells({ vm });
  return shells.find(({ id }) => id === shellId)?.cwd || workspace;
}

/** The absolute path that a shell in this folder would mean. It is not cleaned, since links change what ".." is. */
export function resolve(folder: string, path: string): string {
  if (/^~(\/|$)/.test(path)) return home + path.slice(1);
  return path.startsWith("/") ? path : `${folder.replace(/\/$/, "")}/${path}`;
}

/** What to call a copy of the file or folder at an absolute path. */
export function nameOf(path: string): string {
  const names = [];
  for (const part of path.split("/")) {
    if (part === "..") names.pop();
    else if (part !== "" && part !== ".") names.push(part);
  }
  return names.at(-1) ?? "files";
}
