import { ArrowDown, ArrowUp } from "lucide-react";
import type { Selection } from "./selection";
import classes from "./table.module.css";
import { alignmentOf, columnOf, type TableModel } from "./table_model";

const orders = { asc: "ascending", desc: "descending" } as const;

interface Props {
  table: TableModel;
  selection: Selection;
  total: number;
}

export function TableHead({ table, selection, total }: Props) {
  const count = selection.workloads.length;
  return (
    <div role="row" aria-rowindex={1} className={classes.head}>
      <div role="columnheader" className={classes.tick}>
        <label>
          <input
            type="checkbox"
            aria-label="Select all"
            checked={count > 0 && count >= total}
            ref={(input) => {
              if (input) input.indeterminate = count > 0 && count < total;
            }}
            onChange={() => (count > 0 ? selection.clear() : selection.addRange(0, total - 1))}
          />
        </label>
      </div>
      {table.getVisibleLeafColumns().map((column) => {
        const order = column.getIsSorted();
        const Arrow = order === "asc" ? ArrowUp : ArrowDown;
        return (
          <div
            key={column.id}
            role="columnheader"
            aria-sort={order ? orders[order] : undefined}
            className={classes.cell}
            data-align={alignmentOf(column.id)}
          >
            <button type="button" onClick={column.getToggleSortingHandler()}>
              {columnOf(column.id)?.title}
              {order && <Arrow size={12} aria-hidden />}
            </button>
          </div>
        );
      })}
    </div>
  );
}
