import { Text } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import type { Schema } from "../api/types";
import { formatBytes, formatNumber } from "../format/quantities";
import { formatDuration } from "../format/time";
import { DataTable, type Column } from "../ui/data_table";
import { Loaded } from "../ui/loaded";
import { Tag } from "../ui/status";
import { Time } from "../ui/time";
import { useIsPhone } from "../ui/use_phone";
import { NotAvailable } from "../workloads/cells";
import { reasonText } from "../workloads/reasons";
import { mostRows, orNothing } from "./occupants_table";
import classes from "./overview.module.css";

const naming: Column<{ id: number; name: string; project: string; user: string }>[] = [
  {
    title: "Workload",
    width: "28%",
    cell: ({ id, name }) => (
      <Link to={`/workloads/${id}`} className={classes.name} title={name}>
        {name}
      </Link>
    ),
  },
  { title: "Project", width: "13%", cell: ({ project }) => project },
  { title: "User", width: "13%", cell: ({ user }) => user },
];

/** A phone has no room for whose it is. */
const useNaming = () => naming.slice(0, useIsPhone() ? 1 : undefined);

/** Those that have waited longest. */
export function QueueTable({ hasGpus }: { hasGpus: boolean }) {
  const query = {
    filterBy: "phase==Pending",
    sortBy: "pendingSeconds",
    sortOrder: "desc",
    limit: mostRows,
  };
  const names = useNaming();
  const queue = useRead(
    ["longest-waiting"],
    (signal) => api.GET("/api/v1/workloads", { params: { query }, signal }),
    { live: true },
  );
  return (
    <Loaded query={queue}>
      {({ workloads }) => (
        <DataTable
          label="Queue"
          rows={workloads}
          rowKey={({ id }) => id}
          empty={<Text className={classes.quiet}>Nothing is waiting.</Text>}
          columns={[
            ...names,
            {
              title: "Reason",
              cell: ({ reason, message }) =>
                reason && <span title={message}>{reasonText(reason)}</span>,
            },
            {
              title: hasGpus ? "GPUs" : "CPUs",
              align: "right",
              cell: ({ footprint }) => orNothing(footprint.requested[hasGpus ? "gpus" : "cpus"]),
            },
            {
              title: "Waited",
              align: "right",
              width: 100,
              cell: (row) => formatDuration(row.pendingSeconds),
            },
            {
              title: "Expected start",
              align: "right",
              width: 130,
              cell: ({ expectedStart }) => expectedStart && <Time at={expectedStart} />,
            },
          ]}
        />
      )}
    </Loaded>
  );
}

type Entry = Schema<"TopEntry">;

const unsampled = <NotAvailable why="It has no recent sample" />;

function utilizationOf({ allocated, gpuUtilization, idleGpus }: Entry) {
  if (allocated.gpus === 0) return null;
  if (gpuUtilization === null) return <NotAvailable why="Nothing measures its GPUs" />;
  return (
    <>
      {Boolean(idleGpus) && <Tag tone="wait">{idleGpus} idle</Tag>}{" "}
      {formatNumber(gpuUtilization, 0)}%
    </>
  );
}

/** By what they hold, which changes less often than what they use. */
export function LargestTable({ top, hasGpus }: { top: Entry[]; hasGpus: boolean }) {
  const names = useNaming();
  const largest = [...top].sort(
    (a, b) =>
      b.allocated.gpus - a.allocated.gpus || b.allocated.cpus - a.allocated.cpus || a.id - b.id,
  );
  return (
    <DataTable
      label="Largest running workloads"
      rows={largest.slice(0, mostRows)}
      rowKey={({ id }) => id}
      empty={<Text className={classes.quiet}>Nothing is running.</Text>}
      columns={[
        ...names,
        hasGpus && {
          title: "GPUs",
          align: "right",
          cell: ({ allocated }) => orNothing(allocated.gpus),
        },
        hasGpus && { title: "GPU utilisation", align: "right", width: 140, cell: utilizationOf },
        {
          title: "CPUs in use",
          align: "right",
          width: 130,
          cell: ({ cpus, allocated }) =>
            cpus === null
              ? unsampled
              : `${formatNumber(cpus, 1)} of ${formatNumber(allocated.cpus)}`,
        },
        {
          title: "Memory in use",
          align: "right",
          width: 130,
          cell: ({ memory }) => (memory === null ? unsampled : formatBytes(memory)),
        },
      ]}
    />
  );
}
