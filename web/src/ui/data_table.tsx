import { VisuallyHidden } from "@mantine/core";
import { ArrowDown, ArrowUp } from "lucide-react";
import { useState, type Key, type ReactNode } from "react";
import classes from "./data_table.module.css";
import { Pager } from "./pager";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** Makes the column sortable. */
  sortBy?: (row: Row) => string | number | bigint;
  align?: "right";
  /** For sentences. Other cells keep to one line. */
  wrap?: boolean;
  /** For a column of buttons, whose title only a screen reader needs. */
  hideTitle?: boolean;
  width?: number | string;
}

export interface Sort {
  title: string;
  /** 1 for rising, -1 for falling. */
  sign: number;
}

interface Props<Row> {
  label: string;
  /** False stands for a column that is left out. */
  columns: (Column<Row> | false)[];
  rows: readonly Row[];
  rowKey: (row: Row) => Key;
  /** Shown in place of a table with no rows. */
  empty?: ReactNode;
  /** For rows that the server sorts, by any column. */
  sorting?: readonly [Sort, (sort: Sort) => void];
  /** Shows this many rows at a time. */
  pageSize?: number;
}

function compare<T>(one: T, other: T): number {
  if (typeof one === "string" && typeof other === "string") {
    return one.localeCompare(other, "en", { numeric: true });
  }
  return Number(one > other) - Number(one < other);
}

/** For rows all of which the page holds: up to some hundreds, or with `pageSize` thousands. */
export function DataTable<Row>(props: Props<Row>) {
  const { label, columns, rows, rowKey, empty, pageSize, sorting } = props;
  const [wantedPage, setPage] = useState(1);
  const ownSorting = useState<Sort>({ title: "", sign: 1 });
  const [sort, setSort] = sorting ?? ownSorting;
  if (rows.length === 0 && empty) return <div className={classes.frame}>{empty}</div>;

  const shown = columns.filter((column) => column !== false);
  const sortBy = shown.find(({ title }) => title === sort.title)?.sortBy;
  const sorted = sortBy
    ? [...rows].sort((a, b) => sort.sign * compare(sortBy(a), sortBy(b)))
    : rows;
  const size = pageSize ?? Math.max(1, rows.length);
  const page = Math.max(1, Math.min(wantedPage, Math.ceil(rows.length / size)));
  const Arrow = sort.sign > 0 ? ArrowUp : ArrowDown;

  const heading = (column: Column<Row>) => {
    if (column.hideTitle) return <VisuallyHidden>{column.title}</VisuallyHidden>;
    if (!column.sortBy && !sorting) return column.title;
    const isSorted = column.title === sort.title;
    return (
      <button
        type="button"
        className={classes.sort}
        onClick={() => setSort({ title: column.title, sign: isSorted ? -sort.sign : 1 })}
      >
        {column.title}
        {isSorted && <Arrow size={12} aria-hidden />}
      </button>
    );
  };

  const table = (
    <div className={classes.frame} tabIndex={0} role="group" aria-label={`${label} table`}>
      <table className={classes.table} aria-label={label}>
        <thead>
          <tr>
            {shown.map((column) => (
              <th
                key={column.title}
                scope="col"
                data-align={column.align}
                data-buttons={column.hideTitle}
                style={{ width: column.width }}
                aria-sort={
                  column.title !== sort.title
                    ? undefined
                    : sort.sign > 0
                      ? "ascending"
                      : "descending"
                }
              >
                {heading(column)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted.slice((page - 1) * size, page * size).map((row) => (
            <tr key={rowKey(row)}>
              {shown.map((column) => (
                <td
                  key={column.title}
                  data-align={column.align}
                  data-wrap={column.wrap}
                  data-buttons={column.hideTitle}
                >
                  {column.cell(row) ?? <Nothing />}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
  if (!pageSize) return table;
  return (
    <div>
      {table}
      <Pager page={page} size={size} total={rows.length} onChange={setPage} />
    </div>
  );
}

/** Stands for a value that does not apply. A cell that gives null shows it. */
export function Nothing() {
  return <span style={{ color: "var(--text-faint)" }}>–</span>;
}
