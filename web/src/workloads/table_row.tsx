import { flexRender } from "@tanstack/react-table";
import { memo, type MouseEvent } from "react";
import { RowTabIndex } from "./cells";
import classes from "./table.module.css";
import { alignmentOf, type TableRow } from "./table_model";

/** A plain click opens a row, its box or Ctrl ticks it, and Shift ticks all up to it. */
export type Gesture = "open" | "tick" | "range";

interface Props {
  row: TableRow;
  /** The ids of the columns; it is drawn again when they change. */
  shown: string[];
  index: number;
  isSelected: boolean;
  isOpen: boolean;
  hasCursor: boolean;
  onPick: (index: number, gesture: Gesture) => void;
}

export const rowId = (id: number | string) => `workload-row-${id}`;

function PlainRow({ row, index, isSelected, isOpen, hasCursor, onPick }: Props) {
  const click = ({ target, currentTarget, shiftKey, ctrlKey, metaKey }: MouseEvent) => {
    // A popover's clicks come here too, though it lies elsewhere in the document.
    if (!(target instanceof Element) || !currentTarget.contains(target)) return;
    if (target.closest("button")) return;
    const isTick = ctrlKey || metaKey || target.closest(`.${classes.tick}`);
    onPick(index, shiftKey ? "range" : isTick ? "tick" : "open");
  };
  return (
    <div
      role="row"
      id={rowId(row.id)}
      aria-rowindex={index + 2}
      aria-selected={isSelected}
      className={classes.row}
      data-open={isOpen || undefined}
      data-cursor={hasCursor || undefined}
      onClick={click}
      onMouseDown={(event) => event.shiftKey && event.preventDefault()}
    >
      <div role="gridcell" className={classes.tick}>
        <input
          type="checkbox"
          tabIndex={-1}
          aria-label={`Select ${row.original.name}`}
          checked={isSelected}
          readOnly
        />
      </div>
      <RowTabIndex value={hasCursor ? 0 : -1}>
        {row.getVisibleCells().map((cell) => (
          <div
            key={cell.id}
            role="gridcell"
            className={classes.cell}
            data-align={alignmentOf(cell.column.id)}
          >
            {flexRender(cell.column.columnDef.cell, cell.getContext())}
          </div>
        ))}
      </RowTabIndex>
    </div>
  );
}

const compared = ["shown", "index", "isSelected", "isOpen", "hasCursor", "onPick"] as const;

/** Each poll makes new rows, mostly of workloads that are as they were. */
export const Row = memo(
  PlainRow,
  (a, b) => a.row.original === b.row.original && compared.every((name) => a[name] === b[name]),
);

/** Stands for a row that is on its way. */
export function BlankRow({ index }: { index: number }) {
  return (
    <div role="row" aria-rowindex={index + 2} className={classes.row}>
      <div role="gridcell" aria-label="Loading" className={classes.blank} />
    </div>
  );
}
