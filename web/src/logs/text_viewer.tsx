import { Button } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { ArrowDownToLine, ArrowUpToLine, Download, WrapText } from "lucide-react";
import { useEffect, useMemo, useState, type ReactNode } from "react";
import { explain } from "../api/errors";
import { formatBytes } from "../format/quantities";
import { Loading } from "../ui/empty";
import { IconButton } from "../ui/icon_button";
import { Failure } from "../ui/loaded";
import { Prose } from "../ui/prose";
import { Callout, Status } from "../ui/status";
import { FindBar } from "./find_bar";
import { TextRows } from "./text_rows";
import { TextSearch } from "./text_search";
import type { TextSource } from "./text_source";
import classes from "./text_viewer.module.css";
import { TextWindow } from "./text_window";
import { useWatched } from "./watched";

interface Props {
  noun: "log" | "file";
  /** Another one starts the viewer afresh. */
  source: TextSource;
  opensAt: "start" | "end";
  /** Whether something may yet write to it. */
  isLive: boolean;
  onDownload: () => void;
  /** Shown while it has no text. */
  empty: ReactNode;
}

/** Shows a text of any size as a terminal would, and follows it as it grows. */
export function TextViewer({ noun, source, opensAt, isLive, onDownload, empty }: Props) {
  const text = useMemo(() => new TextWindow(source), [source]);
  const [firstPlace] = useState(opensAt);
  useEffect(() => text.open(firstPlace), [text, firstPlace]);
  useWatched(text);

  const [sought, setSought] = useState("");
  const due = text.screen?.count ? sought : "";
  const search = useMemo(() => new TextSearch(text, due), [text, due]);
  useEffect(() => search.start(), [search]);
  useWatched(search);

  const [wraps, setWraps] = useLocalStorage({
    key: "drover.wrap",
    defaultValue: true,
    getInitialValueInEffect: false,
  });

  const { screen, flow, isPinned } = text;
  const mayGrow = isLive && flow !== "ended" && !text.error;
  const isCut = source.merged?.isCut ?? false;
  const problem = search.error ?? (screen && text.error);

  const body = () => {
    if (!screen) {
      return text.error ? <Failure error={text.error} retry={() => text.showEnd()} /> : <Loading />;
    }
    if (screen.count === 0 && !text.hasEarlier && !text.hasLater) {
      return source.merged && flow === "opening" ? <Loading /> : empty;
    }
    const label = noun === "log" ? "Log" : "File content";
    return <TextRows {...{ label, text, screen, wraps, sought }} current={search.current} />;
  };

  return (
    <div className={classes.viewer}>
      <div className={classes.tools}>
        <FindBar
          label={isCut ? "Search the latest lines" : `Search the ${noun}`}
          value={sought}
          search={search}
          onChange={setSought}
        />
        <IconButton icon={ArrowUpToLine} label="Jump to start" onClick={() => text.show(0)} />
        <IconButton icon={ArrowDownToLine} label="Jump to end" onClick={() => text.showEnd()} />
        <IconButton
          icon={WrapText}
          label="Wrap lines"
          className={classes.toggle}
          aria-pressed={wraps}
          onClick={() => setWraps(!wraps)}
        />
        <IconButton icon={Download} label={`Download ${noun}`} onClick={onDownload} />
      </div>
      {isCut && (
        <div className={classes.cut}>
          <Callout>
            These are only the latest lines of each pod, and a search covers no others. Choose a pod
            to read or search its whole log. The download has everything.
          </Callout>
        </div>
      )}
      {body()}
      <div className={classes.foot}>
        <span role="status" aria-label="Following">
          {mayGrow && flow === "cut" && <Status tone="wait">Reconnecting</Status>}
          {mayGrow && flow !== "cut" && (
            <Status tone={isPinned ? "good" : "plain"}>{isPinned ? "Following" : "Paused"}</Status>
          )}
        </span>
        {mayGrow && screen && !isPinned && (
          <Button variant="subtle" size="compact-xs" onClick={() => text.showEnd()}>
            Follow
          </Button>
        )}
        {Boolean(problem) && (
          <span className={classes.problem} role="alert">
            <Prose text={explain(problem)} />
          </span>
        )}
        {screen && !isCut && <span className={classes.size}>{formatBytes(text.size)}</span>}
      </div>
    </div>
  );
}
