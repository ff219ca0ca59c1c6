import { create } from "zustand";
import { persist } from "zustand/middleware";

/** The user's preferences, shared by all pages. */
export interface Settings {
  theme: "system" | "light" | "dark";
  /** What the theme comes to just now. */
  scheme: "light" | "dark";
  fontSize: number;
  screenReader: boolean;
}

/** The range of `Settings.fontSize`. */
export const fontSizes = { min: 8, max: 32 };

const defaults: Settings = {
  theme: "system",
  scheme: "light",
  fontSize: matchMedia("(width < 720px)").matches ? 12 : 15,
  screenReader: false,
};

/** The settings, kept in local storage. */
export const useSettings = create<Settings>()(persist(() => defaults, { name: "dormouse.settings" }));

/** Makes the page follow the settings, the system's colour scheme and `?screenreader`. */
export function applySettings() {
  const systemDark = matchMedia("(prefers-color-scheme: dark)");
  const applyTheme = () => {
    const { theme, scheme: last } = useSettings.getState();
    const scheme = theme !== "system" ? theme : systemDark.matches ? "dark" : "light";
    document.documentElement.dataset.scheme = scheme;
    if (scheme !== last) useSettings.setState({ scheme });
  };
  applyTheme();
  useSettings.subscribe(applyTheme);
  systemDark.addEventListener("change", applyTheme);
  if (new URLSearchParams(location.search).has("screenreader")) useSettings.setState({ screenReader: true });
}
