import { useEffect, useLayoutEffect, useRef, useState } from "react";
import type { Screen } from "./screen";
import type { TextWindow } from "./text_window";

/** Of a row that is not wrapped, as text_viewer.module.css has it. Rows out of view count as that. */
export const rowHeight = 18;
const spareRows = 30;
const rowsToEdge = 150;

interface Anchor {
  screen: Screen;
  id: number;
  top: number;
  scrollTop: number;
  shape: string;
}

/** A change of it may move the view, which the reader has then not done. */
const shapeOf = (view: HTMLElement) => `${view.clientWidth} ${view.clientHeight}`;

/**
 * Chooses the rows to draw, from `first` to before `last`. The row at the top of the view stays where
 * it is when rows come, go or turn out to be taller.
 */
export function useRowScroll(text: TextWindow, screen: Screen) {
  const scroller = useRef<HTMLDivElement>(null);
  const [{ height }, setSize] = useState({ height: 900 });
  useEffect(() => {
    const view = scroller.current;
    if (!view) return;
    const observer = new ResizeObserver(() => setSize({ height: view.clientHeight }));
    observer.observe(view);
    return () => observer.disconnect();
  }, []);
  const list = useRef<HTMLDivElement>(null);
  const anchor = useRef<Anchor>(undefined);
  const reachedAim = useRef<object>(undefined);

  const visible = Math.ceil(height / rowHeight);
  const top = text.isPinned ? screen.count - visible : text.viewId - screen.firstId;
  const first = Math.max(0, Math.min(top, screen.count - visible) - spareRows);
  const last = Math.min(screen.count, first + visible + 2 * spareRows);
  const firstDrawn = screen.firstId + first;

  const drawnRows = () =>
    [...(list.current?.children ?? [])].filter((row) => row instanceof HTMLElement);

  const survey = (view: HTMLElement, isPinned: boolean) => {
    const rows = drawnRows();
    const { scrollTop, scrollHeight, clientHeight } = view;
    const found = rows.findIndex((row) => row.offsetTop + row.offsetHeight > scrollTop);
    const index = found < 0 ? rows.length - 1 : found;
    const nearest = rows[index]?.offsetTop ?? 0;
    const isUndrawn = found < 0 || nearest > scrollTop;
    const beyond = isUndrawn ? Math.floor((scrollTop - nearest) / rowHeight) : 0;
    const further = Math.max(beyond, -first - index);
    const id = firstDrawn + index + further;
    anchor.current = {
      screen,
      id,
      top: nearest + further * rowHeight,
      scrollTop,
      shape: shapeOf(view),
    };
    text.look(id, isPinned);
    const margin = rowsToEdge * rowHeight;
    if (scrollTop < margin && text.stalled !== "earlier") text.extend("earlier");
    if (scrollHeight - scrollTop - clientHeight < margin && text.stalled !== "later") {
      text.extend("later");
    }
  };

  useLayoutEffect(() => {
    const view = scroller.current;
    if (!view) return;
    const before = anchor.current?.screen === screen ? anchor.current : undefined;
    const lowest = view.scrollHeight - view.clientHeight;
    // The browser has pulled the view up, if the text has become shorter.
    const scrollTop = before && before.scrollTop > lowest ? before.scrollTop : view.scrollTop;
    const isPinned =
      text.isPinned && !(before?.shape === shapeOf(view) && scrollTop < before.scrollTop - 1);
    const rowOf = (id: number) => drawnRows()[id - firstDrawn];
    if (isPinned) view.scrollTop = lowest;
    else if (text.aim && text.aim !== reachedAim.current) {
      const row = rowOf(text.aim.id);
      if (row) view.scrollTop = row.offsetTop - view.clientHeight / 3;
      row?.querySelector("mark")?.scrollIntoView({ block: "nearest", inline: "center" });
    } else if (before) {
      const shift = (rowOf(before.id)?.offsetTop ?? before.top) - before.top;
      if (shift !== 0) view.scrollTop = scrollTop + shift;
    }
    reachedAim.current = text.aim;
    survey(view, isPinned);
  });

  const onScroll = () => {
    const view = scroller.current;
    const before = anchor.current;
    // The model may have moved on, to what is not drawn yet.
    if (!view || !before || text.screen !== screen || text.aim !== reachedAim.current) return;
    const moved = view.scrollTop - before.scrollTop;
    if (moved === 0 || (text.isPinned && before.shape !== shapeOf(view))) return;
    const isAtEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 2;
    survey(
      view,
      moved < 0 ? text.isPinned && isAtEnd : text.isPinned || (isAtEnd && !text.hasLater),
    );
  };

  return { scroller, list, first, last, onScroll };
}
