import { FitAddon } from "@xterm/addon-fit";
import { SearchAddon } from "@xterm/addon-search";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { WebglAddon } from "@xterm/addon-webgl";
import { type ITerminalOptions, Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import type { TerminalSize } from "../gen/dormouse/v1/shell";
import { type Settings, useSettings } from "../ui/settings";
import { shortcutOf, wayOut } from "./keys";
import { fontFamily, themes } from "./theme";
import { scrollByTouch } from "./touch";

Terminal.strings.promptLabel = `Terminal input. ${wayOut}.`;

/** An xterm.js terminal on the page, with its add-ons, that follows the user's settings. */
export class Display {
  readonly terminal: Terminal;
  readonly search = new SearchAddon();
  private readonly fit = new FitAddon();
  private readonly unsubscribe: () => void;

  constructor(parent: HTMLElement) {
    // A program chooses the text of an OSC 8 link, so hovering shows where it really leads.
    const linkHandler = {
      activate: openLink,
      hover: (_: MouseEvent, address: string) => (parent.title = address),
      leave: () => (parent.title = ""),
    };
    this.terminal = new Terminal({
      ...optionsFor(useSettings.getState()),
      allowProposedApi: true,
      fontFamily,
      linkHandler,
      macOptionClickForcesSelection: true,
      minimumContrastRatio: 3,
      scrollback: 10_000,
    });
    for (const addon of [this.fit, this.search, new Unicode11Addon(), new WebLinksAddon(openLink)]) {
      this.terminal.loadAddon(addon);
    }
    this.terminal.unicode.activeVersion = "11";
    this.terminal.attachCustomKeyEventHandler((event) => !shortcutOf(event));
    this.terminal.open(parent);
    scrollByTouch(this.terminal, parent);
    this.unsubscribe = useSettings.subscribe((settings) => (this.terminal.options = optionsFor(settings)));
  }

  /** The grid that fills the parent element. A hidden element has none. */
  measure(): TerminalSize | undefined {
    const size = this.fit.proposeDimensions();
    return size && this.terminal.element?.offsetParent ? size : undefined;
  }

  /** Draws with WebGL until the result is called. Browsers allow few contexts, so only the visible terminal has one. */
  accelerate(): () => void {
    const webgl = new WebglAddon();
    webgl.onContextLoss(() => webgl.dispose());
    try {
      this.terminal.loadAddon(webgl);
    } catch {
      // Without WebGL 2, xterm.js carries on drawing into the DOM.
    }
    return () => webgl.dispose();
  }

  dispose() {
    this.unsubscribe();
    this.terminal.dispose();
  }
}

/** The grid that a terminal will have on this stage, so that a program has its real size from the start. */
export function measureStage(stage: HTMLElement): TerminalSize | undefined {
  const probe = stage.appendChild(Object.assign(document.createElement("div"), { className: "terminal-grid" }));
  const display = new Display(probe);
  const size = display.measure();
  display.dispose();
  probe.remove();
  return size;
}

function optionsFor({ fontSize, screenReader, scheme }: Settings): ITerminalOptions {
  return { fontSize, screenReaderMode: screenReader, theme: themes[scheme] };
}

function openLink(_: MouseEvent, address: string) {
  if (/^https?:\/\//i.test(address)) window.open(address, "_blank", "noopener,noreferrer");
}
