import { VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";
import { usePools } from "../api/reads";
import { bytesOf, formatBytes, formatNumber, formatPercent } from "../format/quantities";
import { DataTable, type Column } from "../ui/data_table";
import { Meter, Stat, Stats } from "../ui/figures";
import classes from "./projects.module.css";
import { boundIn, gpuStanding, poolsWithoutGpus, type Resource, type Unit } from "./unit";

const resources: [Resource, string][] = [
  ["gpus", "GPUs"],
  ["cpus", "CPUs"],
  ["memory", "Memory"],
];

const sizeOf = (amount: number | string) => (typeof amount === "string" ? bytesOf(amount) : amount);

function amountText(amount: number | string | null): string | null {
  if (amount === null) return null;
  return typeof amount === "string" ? formatBytes(amount) : formatNumber(amount, 3);
}

function QuotaMeter({ name, held, quota }: { name: string; held: number; quota: number }) {
  const isOver = held > quota;
  return (
    <div className={classes.held} title={isOver ? "Over its quota, on borrowed room" : undefined}>
      <Meter
        label={`Quota in use: ${name}`}
        value={held}
        of={Math.max(quota, held)}
        tone={isOver ? "wait" : undefined}
      />
      <span className={classes.dim}>{quota > 0 && formatPercent(held / quota)}</span>
    </div>
  );
}

function useGpuStanding() {
  const withoutGpus = poolsWithoutGpus(usePools().data?.pools);
  return (unit: Unit) => gpuStanding(unit, withoutGpus);
}

/** For a table of projects or of departments. */
export function useGpuColumns(): Column<Unit>[] {
  const standingOf = useGpuStanding();
  const figure = (title: string, key: keyof ReturnType<typeof standingOf>): Column<Unit> => ({
    title,
    align: "right",
    cell: (unit) => amountText(standingOf(unit)[key]),
    sortBy: (unit) => standingOf(unit)[key] ?? -1,
  });
  return [
    figure("GPU quota", "quota"),
    figure("Allocated", "allocated"),
    {
      title: "Quota in use",
      width: 170,
      cell: (unit) => {
        const { allocated, quota } = standingOf(unit);
        return quota === null ? "" : <QuotaMeter name={unit.name} held={allocated} quota={quota} />;
      },
    },
    figure("Fair share", "fairShare"),
    figure("Pending", "pending"),
  ];
}

/** `children` are further Stat. */
export function GpuStats({ unit, children }: { unit: Unit; children?: ReactNode }) {
  const { quota, allocated, pending, fairShare } = useGpuStanding()(unit);
  const note = quota === null ? "It has no quota" : `Of a quota of ${amountText(quota)}`;
  return (
    <Stats>
      <Stat label="GPUs allocated" value={amountText(allocated)} note={note} />
      <Stat label="GPUs pending" value={amountText(pending)} note="Waiting, within its limit" />
      <Stat label="Fair share" value={amountText(fairShare)} note="GPUs that it is due now" />
      {children}
    </Stats>
  );
}

export function SharesTable({ unit }: { unit: Unit }) {
  const withoutGpus = poolsWithoutGpus(usePools().data?.pools);
  const rows = unit.shares.flatMap((share) =>
    resources
      .filter(([resource]) => resource !== "gpus" || !withoutGpus.includes(share.pool))
      .map(([resource, title], position) => ({
        share,
        title,
        isFirst: position === 0,
        quota: boundIn(unit, share.pool, "quota", resource),
        limit: boundIn(unit, share.pool, "limit", resource),
        allocated: share.allocated[resource],
        nonPreemptible: share.nonPreemptible[resource],
        pending: share.pending[resource],
        fairShare: share.fairShare[resource],
      })),
  );
  type Row = (typeof rows)[number];
  const figure = (title: string, of: (row: Row) => number | string | null): Column<Row> => ({
    title,
    align: "right",
    cell: (row) => amountText(of(row)),
  });
  return (
    <DataTable
      label="Share of each pool"
      rows={rows}
      rowKey={({ share, title }) => `${share.pool} ${title}`}
      columns={[
        {
          title: "Pool",
          cell: ({ share, isFirst }) =>
            isFirst ? share.pool : <VisuallyHidden>{share.pool}</VisuallyHidden>,
        },
        { title: "Resource", cell: ({ title }) => title },
        figure("Quota", (row) => row.quota),
        figure("Limit", (row) => row.limit),
        figure("Allocated", (row) => row.allocated),
        {
          title: "Quota in use",
          width: 170,
          cell: ({ share, title, allocated, quota }) =>
            quota !== null && (
              <QuotaMeter
                name={`${title} of ${share.pool}`}
                held={sizeOf(allocated)}
                quota={sizeOf(quota)}
              />
            ),
        },
        figure("Non-preemptible", (row) => row.nonPreemptible),
        figure("Fair share", (row) => row.fairShare),
        figure("Pending", (row) => row.pending),
      ]}
    />
  );
}
