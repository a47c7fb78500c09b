import { useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useLayoutEffect, useRef, type RefObject } from "react";
import { rowAt, type Cursor } from "./cursor";
import { rowHeights, type Stretch } from "./rows";
import type { Selection } from "./selection";
import classes from "./table.module.css";
import { TableHead } from "./table_head";
import { useTableKeys } from "./table_keys";
import { columnOf, useTableModel } from "./table_model";
import { BlankRow, Row, rowId, type Gesture } from "./table_row";
import type { View } from "./view";

const headHeight = 33;

/** A browser draws nothing taller. The rest of a list is reached by its sort or a filter. */
const tallest = 16_000_000;

function templateOf({ shown, isPhone }: View): { template: string; minWidth: number } {
  const phoneWidths: Record<string, number> = { name: 170, phase: 140 };
  const widths = shown.map((id) => (isPhone && phoneWidths[id]) || (columnOf(id)?.width ?? 0));
  const tracks = widths.map(
    (width, position) => `minmax(${width}px, ${position ? width / 8 : width}fr)`,
  );
  return {
    template: `var(--tick) ${tracks.join(" ")}`,
    minWidth: widths.reduce((sum, width) => sum + width, 44),
  };
}

/** A new query starts at the top. Otherwise new workloads above the screen move nothing on it. */
function useSteadyScroll(grid: RefObject<HTMLElement | null>, stretch: Stretch, height: number) {
  const last = useRef(stretch);
  useLayoutEffect(() => {
    const before = last.current;
    last.current = stretch;
    const scroller = grid.current;
    if (!scroller || scroller.scrollTop === 0) return;
    if (before.key !== stretch.key) return scroller.scrollTo({ top: 0 });
    const top = Math.ceil(scroller.scrollTop / height);
    const found = stretch.workloads.findIndex(({ id }) => id === rowAt(before, top)?.id);
    const shift = stretch.offset + found - top;
    if (found >= 0 && shift !== 0 && before.total !== stretch.total) {
      scroller.scrollBy({ top: shift * height });
    }
  }, [grid, stretch, height]);
}

interface Props {
  view: View;
  stretch: Stretch;
  /** Its rows answer an earlier query. */
  isStale: boolean;
  selection: Selection;
  cursor: Cursor;
  gridRef: RefObject<HTMLDivElement | null>;
  onScroll: (first: number) => void;
}

export function WorkloadsTable(props: Props) {
  const { view, stretch, isStale, selection, cursor, gridRef, onScroll } = props;
  const table = useTableModel(view, stretch.workloads);
  const height = view.isPhone ? rowHeights.phone : rowHeights.wide;
  const count = Math.min(stretch.total, Math.floor(tallest / height));
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => gridRef.current,
    estimateSize: () => height,
    overscan: 4,
    scrollMargin: headHeight,
    scrollPaddingStart: headHeight,
    initialRect: { width: window.innerWidth, height: window.innerHeight },
  });
  useEffect(() => virtualizer.measure(), [virtualizer, height]);
  const items = virtualizer.getVirtualItems();
  const first = virtualizer.range?.startIndex ?? 0;
  useEffect(() => onScroll(first), [onScroll, first]);
  useSteadyScroll(gridRef, stretch, height);

  const pick = (index: number, gesture: Gesture) => {
    const workload = rowAt(stretch, index);
    if (!workload) return;
    if (gesture === "range") selection.addRange(cursor.index < 0 ? index : cursor.index, index);
    else if (gesture === "tick") selection.toggle(workload);
    else if (view.opened !== String(workload.id)) view.open(workload.id);
    cursor.moveTo(index);
    gridRef.current?.focus({ preventScroll: true });
  };
  const latestPick = useRef(pick);
  useLayoutEffect(() => void (latestPick.current = pick));
  const onPick = useCallback<typeof pick>((...given) => latestPick.current(...given), []);

  useTableKeys(gridRef, {
    move: (rows, selects) => {
      const from = cursor.index < 0 ? first - Math.sign(rows) : cursor.index;
      const index = Math.max(0, Math.min(count - 1, from + rows));
      if (selects) selection.addRange(cursor.index < 0 ? index : from, index);
      cursor.moveTo(index);
      virtualizer.scrollToIndex(index);
      const reached = rowAt(stretch, index);
      if (view.opened && reached && !selects) view.open(reached.id, { replace: true });
    },
    tick: () => pick(cursor.index, "tick"),
    open: () => pick(cursor.index, "open"),
  });

  const rows = table.getRowModel().rows;
  const { template, minWidth } = templateOf(view);
  const sizes = { "--template": template, "--row": `${height}px`, minWidth };
  const isCursorDrawn = items.some(({ index }) => index === cursor.index);
  return (
    <div
      ref={gridRef}
      role="grid"
      tabIndex={0}
      aria-label="Workloads"
      aria-rowcount={stretch.total + 1}
      aria-multiselectable
      aria-busy={isStale}
      aria-activedescendant={
        isCursorDrawn && cursor.workload ? rowId(cursor.workload.id) : undefined
      }
      className={classes.grid}
      onScroll={({ currentTarget: grid }) =>
        grid.toggleAttribute("data-panned", grid.scrollLeft > 0)
      }
    >
      <div
        role="rowgroup"
        className={classes.sheet}
        style={{ ...sizes, height: headHeight + count * height }}
      >
        <TableHead table={table} selection={selection} total={stretch.total} />
        <div style={{ height: (items[0]?.index ?? 0) * height }} />
        {items.map(({ index }) => {
          const row = rows[index - stretch.offset];
          if (!row) return <BlankRow key={`blank-${index}`} index={index} />;
          return (
            <Row
              key={row.id}
              row={row}
              shown={view.shown}
              index={index}
              isSelected={selection.has(row.original.id)}
              isOpen={view.opened?.split("_")[0] === row.id}
              hasCursor={index === cursor.index}
              onPick={onPick}
            />
          );
        })}
      </div>
    </div>
  );
}
