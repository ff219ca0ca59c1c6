import type { ITheme } from "@xterm/xterm";

/** The terminal's font, with fallbacks for the scripts that it lacks. */
export const fontFamily = '"JetBrains Mono", ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace';

/** xterm.js measures its cells once, so the font must be there first. If it fails to load, a fallback serves. */
export function loadFont(): Promise<unknown> {
  return Promise.allSettled(["400", "700"].map((weight) => document.fonts.load(`${weight} 1em ${fontFamily}`)));
}

/** Tells programs such as Pi and Vim whether the background is light, in rxvt's words. */
export const themeEnvironments = { dark: { COLORFGBG: "15;0" }, light: { COLORFGBG: "0;15" } };

/** The terminal's colours. Each background matches `--surface` in the style sheet. */
export const themes = {
  dark: {
    background: "#1a1917",
    foreground: "#e6e1d8",
    cursor: "#e5a24b",
    cursorAccent: "#1a1917",
    selectionBackground: "#e5a24b4d",
    black: "#34312d",
    red: "#ec7b6e",
    green: "#9cc77f",
    yellow: "#e8bd6b",
    blue: "#7fb0e8",
    magenta: "#d09be0",
    cyan: "#77c7c0",
    white: "#d6d0c5",
    brightBlack: "#8a8378",
    brightRed: "#f79a8f",
    brightGreen: "#b5dc9a",
    brightYellow: "#f5d28c",
    brightBlue: "#9fc6f5",
    brightMagenta: "#e2b6ef",
    brightCyan: "#98dcd6",
    brightWhite: "#faf7f1",
  },
  light: {
    background: "#fffefb",
    foreground: "#2b2722",
    cursor: "#a35d0c",
    cursorAccent: "#fffefb",
    selectionBackground: "#e5a24b59",
    black: "#2b2722",
    red: "#b8352a",
    green: "#38761d",
    yellow: "#8f6200",
    blue: "#1f5fb0",
    magenta: "#8f3fa8",
    cyan: "#0f7378",
    white: "#cfc9be",
    brightBlack: "#756e63",
    brightRed: "#d1483b",
    brightGreen: "#468a28",
    brightYellow: "#c99a1e",
    brightBlue: "#3274c9",
    brightMagenta: "#a654c0",
    brightCyan: "#17878d",
    brightWhite: "#f4f0e8",
  },
} satisfies Record<string, ITheme>;
