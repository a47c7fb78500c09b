import { Link } from "@tanstack/react-router";
import type { Schema } from "../api/types";
import { counted, formatBytes, formatNumber } from "../format/quantities";
import { DataTable, type Column } from "../ui/data_table";
import { Meter } from "../ui/figures";
import { roomOf, type Resource } from "./capacity";
import classes from "./overview.module.css";

export function PoolsTable({ pools }: { pools: Schema<"PoolReport">[] }) {
  const rows = pools.map((pool) => ({ ...pool, ...roomOf([pool]) }));
  const gauge = (title: string, resource: Resource): Column<(typeof rows)[number]> => ({
    title,
    width: "24%",
    cell: ({ name, capacity: { [resource]: all }, allocated: { [resource]: held } }) => {
      const format = resource === "memory" ? formatBytes : formatNumber;
      return all === 0 ? null : (
        <div className={classes.gauge}>
          <Meter label={`${title} of ${name} allocated`} value={held} of={all} />
          <span>
            {format(held)} <span className={classes.dim}>of {format(all)}</span>
          </span>
        </div>
      );
    },
  });
  return (
    <DataTable
      label="Pools"
      rows={rows}
      rowKey={({ name }) => name}
      columns={[
        {
          title: "Pool",
          cell: ({ name, nodes, engine }) => (
            <>
              <Link to="/pools">{name}</Link>{" "}
              <span className={classes.aside}>
                {counted(nodes.length, "node")} · {nodes[0]?.gpus[0]?.model || engine}
              </span>
            </>
          ),
        },
        rows.some(({ capacity }) => capacity.gpus > 0) && gauge("GPUs", "gpus"),
        gauge("CPUs", "cpus"),
        gauge("Memory", "memory"),
      ]}
    />
  );
}
