import "@fontsource-variable/inter/wght.css";
import "@fontsource/jetbrains-mono/latin-400.css";
import "@fontsource/jetbrains-mono/latin-700.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { Component, type ReactNode } from "react";
import { createRoot } from "react-dom/client";
import { explain } from "../client/errors";
import { queries } from "../client/queries";
import { watchSignIn } from "../client/token";
import { DialogHost } from "./Dialog";
import { Placeholder } from "./Placeholder";
import { applySettings } from "./settings";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/pages.css";
import "./styles/workspace.css";
import { Toasts } from "./Toasts";

/** Starts a page, with what all pages have: settings, signing in by link, dialogs and toasts. */
export function mount(page: ReactNode) {
  applySettings();
  watchSignIn();
  keepAboveKeyboard();
  // A file that is dropped beside its target would replace the page, and end the VMs in it.
  for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
  // A click on a button leaves the focus in the terminal, and a phone's keyboard on the screen.
  addEventListener("mousedown", (event) => (event.target as Element).closest("button") && event.preventDefault());
  createRoot(document.getElementById("root")!).render(
    <QueryClientProvider client={queries}>
      <Failsafe>
        {page}
        <DialogHost />
        <Toasts />
      </Failsafe>
    </QueryClientProvider>,
  );
}

/** Safari lays a phone's keyboard over the page instead of shrinking it, which would hide the prompt and the touch keys. */
function keepAboveKeyboard() {
  const viewport = visualViewport!;
  viewport.addEventListener("resize", () => {
    const covered = Math.max(0, document.documentElement.clientHeight - viewport.height * viewport.scale);
    document.body.style.setProperty("--keyboard", `${Math.floor(covered)}px`);
    if (viewport.scale === 1) scrollTo(0, 0);
  });
}

class Failsafe extends Component<{ children: ReactNode }, { cause?: string }> {
  state: { cause?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { cause: explain(error) };
  }

  render() {
    if (this.state.cause === undefined) return this.props.children;
    return (
      <Placeholder title="This page ran into an error" text={this.state.cause}>
        <button onClick={() => location.reload()}>Reload</button>
      </Placeholder>
    );
  }
}
