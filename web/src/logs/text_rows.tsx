import { Button, useComputedColorScheme } from "@mantine/core";
import { Fragment, memo, type KeyboardEvent } from "react";
import { formatBytes } from "../format/quantities";
import { type Scheme, styleOf } from "./palette";
import { plainPen } from "./pen";
import type { Screen } from "./screen";
import { type Span, splitAtMatches, textOf } from "./spans";
import classes from "./text_viewer.module.css";
import type { TextWindow } from "./text_window";
import { rowHeight, useRowScroll } from "./use_row_scroll";

interface RowProps {
  spans: readonly Span[];
  sought: string;
  isCurrent: boolean;
  scheme: Scheme;
}

const Row = memo(function Row({ spans, sought, isCurrent, scheme }: RowProps) {
  const draw = ({ text, pen }: Span, key: number) =>
    pen === plainPen ? (
      text
    ) : (
      <span key={key} style={styleOf(pen, scheme)}>
        {text}
      </span>
    );
  return (
    <div className={classes.row} data-current={isCurrent || undefined}>
      {splitAtMatches(spans, sought).map((part, i) =>
        i % 2 === 1 ? (
          <mark key={i}>{textOf(part)}</mark>
        ) : (
          <Fragment key={i}>{part.map(draw)}</Fragment>
        ),
      )}
      {spans.length === 0 && <br />}
    </div>
  );
});

interface Props {
  label: string;
  text: TextWindow;
  screen: Screen;
  wraps: boolean;
  sought: string;
  /** The offset of the match that the reader is at. */
  current?: number;
}

export function TextRows({ label, text, screen, wraps, sought, current = -1 }: Props) {
  const scheme = useComputedColorScheme("light", { getInitialValueInEffect: false });
  const { scroller, list, first, last, onScroll } = useRowScroll(text, screen);
  const isHeld = current >= screen.start && current < screen.end;
  const currentRow = isHeld ? screen.rowAt(current) : undefined;

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Home" && event.key !== "End") return;
    event.preventDefault();
    if (event.key === "Home") text.show(0);
    else text.showEnd();
  };

  const more = (side: "earlier" | "later", bytes: number) => (
    <div className={classes.more}>
      <Button variant="subtle" color="gray" size="compact-xs" onClick={() => text.extend(side)}>
        Load {side} text ({formatBytes(bytes)} more)
      </Button>
    </div>
  );

  return (
    <div className={classes.frame}>
      <div
        ref={scroller}
        className={classes.scroller}
        role="log"
        aria-label={label}
        // Rows come and go with scrolling, which is not news.
        aria-live="off"
        tabIndex={0}
        data-wraps={wraps || undefined}
        onScroll={onScroll}
        onKeyDown={onKeyDown}
      >
        {text.hasEarlier && more("earlier", screen.start - (text.source.merged?.floor ?? 0))}
        <div
          ref={list}
          className={classes.rows}
          style={{
            paddingTop: first * rowHeight,
            paddingBottom: (screen.count - last) * rowHeight,
            minWidth: wraps ? undefined : `max(100%, ${screen.widest + 4}ch)`,
          }}
        >
          {screen.rows.slice(first, last).map((row) => (
            <Row
              key={row.id}
              spans={row.spans}
              sought={sought}
              isCurrent={row === currentRow}
              scheme={scheme}
            />
          ))}
        </div>
        {text.hasLater && more("later", text.size - screen.end)}
      </div>
    </div>
  );
}
