import { Text } from "@mantine/core";
import type { Schema } from "../api/types";
import { bytesOf, formatBytes, formatNumber } from "../format/quantities";
import { DataTable } from "../ui/data_table";
import { Meter } from "../ui/figures";
import { ToWorkloads } from "./figures";
import classes from "./overview.module.css";

export const mostRows = 8;

export const orNothing = (amount: number) => (amount > 0 ? formatNumber(amount) : null);

interface Props {
  of: "project" | "user";
  rows: Schema<"NamedOccupancy">[];
  /** What is scarce here, and how much of it there is. */
  resource: "gpus" | "cpus";
  capacity: number;
}

export function OccupantsTable({ of, rows, resource, capacity }: Props) {
  const unit = resource === "gpus" ? "GPUs" : "CPUs";
  return (
    <DataTable
      label={`Use by ${of}`}
      rows={rows.slice(0, mostRows)}
      rowKey={({ name }) => name}
      empty={<Text className={classes.quiet}>No {of} holds or waits for anything.</Text>}
      columns={[
        {
          title: of === "project" ? "Project" : "User",
          cell: ({ name }) => <ToWorkloads filter={`${of}==${name}`}>{name}</ToWorkloads>,
        },
        {
          title: unit,
          width: "34%",
          cell: ({ name, allocated }) => (
            <div className={classes.gauge}>
              <Meter label={`Share of ${of} ${name}`} value={allocated[resource]} of={capacity} />
              {formatNumber(allocated[resource])}
            </div>
          ),
        },
        resource === "gpus"
          ? { title: "CPUs", align: "right", cell: ({ allocated }) => orNothing(allocated.cpus) }
          : {
              title: "Memory",
              align: "right",
              cell: ({ allocated: { memory } }) =>
                bytesOf(memory) > 0 ? formatBytes(memory) : null,
            },
        {
          title: `${unit} pending`,
          align: "right",
          cell: ({ pending }) => orNothing(pending[resource]),
        },
      ]}
    />
  );
}
