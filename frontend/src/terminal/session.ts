import { createStore } from "zustand";
import type { Client } from "../client/client";
import type { ShellStatus, TerminalSize } from "../gen/dormouse/v1/shell";
import { useSettings } from "../ui/settings";
import { Attachment, type Connection, type Target } from "./attachment";
import { Display } from "./display";
import { withControl } from "./keys";
import { Screen } from "./screen";

const maxTitleLength = 200;

/** What the page shows about a shell, beside its screen. */
export interface SessionState {
  connection: Connection;
  /** The program in the foreground, and the title that it set. */
  program?: string;
  title?: string;
  size?: TerminalSize;
  /** What was lost, until the user dismisses it. */
  notice?: string;
  /** The Ctrl key of the touch keys is down, for the next key only. */
  control?: boolean;
}

/** A shell on the page: a display, attached to it. */
export class Session {
  readonly state = createStore<SessionState>(() => ({ connection: { state: "connecting" } }));
  readonly display: Display;
  readonly readOnly: boolean;
  private readonly attachment: Attachment;
  /** How many rows this page has room for. The shell has more when a taller window has set its size. */
  private roomForRows = Infinity;

  constructor(
    private readonly element: HTMLElement,
    client: Client,
    target: Target,
  ) {
    const { terminal } = (this.display = new Display(element));
    const screen = new Screen(terminal);
    this.attachment = new Attachment(client, target, screen, {
      onConnection: (connection) => this.state.setState({ connection }),
      onStatus: (status) => this.showStatus(status),
      onLoss: (notice) => this.state.setState({ notice }),
    });
    screen.onInput((data) => this.type(data));
    terminal.options.disableStdin = this.readOnly = target.readOnly;
    terminal.onTitleChange((title) => this.state.setState({ title: title.slice(0, maxTitleLength) }));
    // When several pages show one shell, it takes the size of the one that is being used.
    terminal.textarea?.addEventListener("focus", () => this.fit());
    terminal.onKey(() => this.attachment.reclaimSize());
    terminal.onCursorMove(() => this.followCursor());
    terminal.onResize(() => this.followCursor());
  }

  /** Keeps the terminal fast and fitted while it is in view. Call the result when it is hidden. */
  show(): () => void {
    const decelerate = this.display.accelerate();
    const unsubscribe = useSettings.subscribe(() => this.fit());
    const observer = new ResizeObserver(() => this.fit());
    observer.observe(this.element);
    return () => {
      observer.disconnect();
      unsubscribe();
      decelerate();
    };
  }

  /** The program in the foreground, unless the shell has ended or is out of reach for good. */
  runningProgram(): string | undefined {
    const { connection, program } = this.state.getState();
    return connection.state === "exited" || connection.state === "refused" ? undefined : program;
  }

  dispose() {
    this.attachment.close();
    this.display.dispose();
  }

  private fit() {
    const size = this.display.measure();
    if (!size) return;
    this.roomForRows = size.rows;
    this.attachment.resize(size);
    this.followCursor();
  }

  private followCursor() {
    const { rows, buffer } = this.display.terminal;
    if (rows <= this.roomForRows) return;
    const { scrollHeight, clientHeight } = this.element;
    this.element.scrollTop = (scrollHeight * (buffer.active.cursorY + 1)) / rows - clientHeight;
  }

  private type(data: Uint8Array) {
    const { control } = this.state.getState();
    this.attachment.type(control ? withControl(data) : data);
    if (control) this.state.setState({ control: false });
  }

  private showStatus({ program, size }: ShellStatus) {
    // Few programs take their title down when they end.
    this.state.setState((last) => ({ program, size, title: program === last.program ? last.title : undefined }));
  }
}
