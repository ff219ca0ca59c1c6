import { Minus, Plus } from "lucide-react";
import { shortcuts } from "../terminal/keys";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/IconButton";
import { fontSizes, type Settings, useSettings } from "../ui/settings";

/** Edits the settings, and lists the page's keys. */
export function SettingsDialog() {
  const { theme, fontSize, screenReader } = useSettings();
  const set = (change: Partial<Settings>) => useSettings.setState(change);
  const grow = (step: number) => set({ fontSize: Math.min(Math.max(fontSize + step, fontSizes.min), fontSizes.max) });
  return (
    <Dialog title="Settings">
      <label className="setting">
        Theme
        <select value={theme} onChange={(event) => set({ theme: event.target.value as Settings["theme"] })}>
          <option value="system">System</option>
          <option value="light">Light</option>
          <option value="dark">Dark</option>
        </select>
      </label>
      <div className="setting">
        Font size
        <span className="row">
          <IconButton icon={Minus} label="Smaller font" onClick={() => grow(-1)} />
          <output>{fontSize}</output>
          <IconButton icon={Plus} label="Larger font" onClick={() => grow(1)} />
        </span>
      </div>
      <label className="setting">
        Screen-reader mode
        <input
          type="checkbox"
          checked={screenReader}
          onChange={(event) => set({ screenReader: event.target.checked })}
        />
      </label>
      <h3>Keys</h3>
      <dl className="keys">
        {shortcuts.map(({ label, key }) => (
          <div key={key}>
            <dt>{label}</dt>
            <dd>
              <kbd>Ctrl</kbd> <kbd>Shift</kbd> <kbd>{key}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
