import {
  columnVisibilityFeature,
  functionalUpdate,
  rowSortingFeature,
  tableFeatures,
  useTable,
  type ColumnDef,
  type Row,
} from "@tanstack/react-table";
import { useMemo } from "react";
import type { Workload } from "../api/types";
import { Nothing } from "../ui/data_table";
import { columns, type Column } from "./columns";
import type { View } from "./view";

const features = tableFeatures({ columnVisibilityFeature, rowSortingFeature });

export type TableRow = Row<typeof features, Workload>;

const columnsById = new Map(columns.map((column) => [column.id, column]));

export function columnOf(id: string): Column | undefined {
  return columnsById.get(id);
}

export function alignmentOf(id: string): "right" | undefined {
  return columnOf(id)?.domain.kind === "amount" ? "right" : undefined;
}

const definitions: ColumnDef<typeof features, Workload>[] = columns.map(
  ({ id, title, domain, cell }) => ({
    id,
    header: title,
    accessorFn: (workload) => workload,
    cell: ({ row }) => cell(row.original) ?? <Nothing />,
    sortDescFirst: domain.kind === "amount" || domain.kind === "time" || id === "priority",
  }),
);

/** The server sorts, and the URL has the state. */
export function useTableModel(view: View, data: Workload[]) {
  const { sortBy, sortOrder } = view.query;
  const state = useMemo(
    () => ({
      sorting: sortBy ? [{ id: sortBy, desc: sortOrder === "desc" }] : [],
      columnVisibility: Object.fromEntries(columns.map(({ id }) => [id, view.shown.includes(id)])),
    }),
    [sortBy, sortOrder, view.shown],
  );
  return useTable({
    features,
    columns: definitions,
    data,
    state,
    getRowId: ({ id }) => String(id),
    manualSorting: true,
    enableMultiSort: false,
    onSortingChange: (update) => {
      const [sort] = functionalUpdate(update, state.sorting);
      view.set({ sortBy: sort?.id, sortOrder: sort && (sort.desc ? "desc" : "asc") });
    },
  });
}

export type TableModel = ReturnType<typeof useTableModel>;
