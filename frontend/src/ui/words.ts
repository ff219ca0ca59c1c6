import prettyBytes from "pretty-bytes";

/** "466.4 KiB". */
export function bytes(n: number): string {
  return prettyBytes(n, { binary: true, maximumFractionDigits: 1 });
}

/** "1 shell", "2 shells". */
export function count(n: number, noun: string): string {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}
