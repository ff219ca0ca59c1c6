import { ChevronDown, ChevronUp, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { IconButton } from "../ui/IconButton";
import type { Display } from "./display";

const decorations = {
  matchBorder: "#c9832e",
  matchOverviewRuler: "#c9832e",
  activeMatchBackground: "#c9832e",
  activeMatchColorOverviewRuler: "#c9832e",
};

interface Props {
  display: Display;
  /** How often the user has asked to find. Each time puts the focus in the field. */
  requests: number;
  onClose: () => void;
}

/** Searches a terminal's screen and scrollback, from the newest line up. */
export function FindBar({ display: { search }, requests, onClose }: Props) {
  const [text, setText] = useState("");
  const [results, setResults] = useState({ resultIndex: -1, resultCount: 0 });
  const input = useRef<HTMLInputElement>(null);

  useEffect(() => input.current?.select(), [requests]);
  useEffect(() => {
    const listener = search.onDidChangeResults(setResults);
    return () => {
      listener.dispose();
      search.clearDecorations();
    };
  }, [search]);

  const older = (term = text) => search.findPrevious(term, { decorations });
  const newer = () => search.findNext(text, { decorations });
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") onClose();
    if (event.key === "Enter" && event.target instanceof HTMLInputElement) (event.shiftKey ? newer : older)();
  };
  const { resultIndex, resultCount } = results;
  const position = resultIndex < 0 ? `${resultCount}+` : `${resultIndex + 1} of ${resultCount}`;

  return (
    <div className="find" role="search" onKeyDown={onKeyDown}>
      <input
        ref={input}
        aria-label="Find in the terminal"
        placeholder="Find"
        value={text}
        onChange={({ target }) => {
          setText(target.value);
          older(target.value);
        }}
      />
      <output>{text && (resultCount ? position : "No match")}</output>
      <IconButton icon={ChevronUp} label="Older match" onClick={() => older()} />
      <IconButton icon={ChevronDown} label="Newer match" onClick={newer} />
      <IconButton icon={X} label="Close find" onClick={onClose} />
    </div>
  );
}
