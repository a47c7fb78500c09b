import type { ReactNode } from "react";
import type { Workload } from "../api/types";
import { bytesOf, formatBytes, formatMoney, formatNumber } from "../format/quantities";
import { formatDuration } from "../format/time";
import { phaseTones, Tag } from "../ui/status";
import { Time } from "../ui/time";
import { NameCell, Names, NotAvailable, PartButton, TimeLeft } from "./cells";
import type { Domain } from "./filters";
import { StatusCell } from "./status_cell";

export interface Column {
  /** The API's name for it: in a filter, a sort and the CSV. */
  id: string;
  title: string;
  width: number;
  domain: Domain;
  /** Null shows a dash. */
  cell: (workload: Workload) => ReactNode;
  /** The CSV's columns for it, if it shows more than one. */
  csv?: string[];
}

type Kind = Pick<Column, "domain" | "cell" | "csv">;
type Of<T> = (workload: Workload) => T;

const words: Domain = { kind: "text" };
const like = (example: string): Domain => ({ kind: "amount", example });

function text(of: Of<string | null>): Kind {
  return { domain: words, cell: (row) => (of(row) ? <Names names={[of(row) ?? ""]} /> : null) };
}

function choice<T extends string>(of: Of<T | null>, choices: Record<T, string>): Kind {
  const titles = new Map<string | null, string>(Object.entries(choices));
  return { domain: { kind: "choice", choices }, cell: (row) => titles.get(of(row)) };
}

function count(of: Of<number>): Kind {
  return { domain: like("2"), cell: (row) => (of(row) > 0 ? formatNumber(of(row), 3) : null) };
}

const sizeText = (size: string | null) => (size && bytesOf(size) > 0 ? formatBytes(size) : null);

function size(of: Of<string | null>): Kind {
  return { domain: like("16Gi"), cell: (row) => sizeText(of(row)) };
}

function duration(of: Of<number>): Kind {
  return { domain: like("1h30m"), cell: (row) => (of(row) > 0 ? formatDuration(of(row)) : null) };
}

function time(of: Of<string | null>, Show = Time): Kind {
  return { domain: { kind: "time" }, cell: (row) => of(row) && <Show at={of(row) ?? ""} /> };
}

function parts(part: "connections" | "dataSources", title: string, of: Of<string[]>): Kind {
  return {
    domain: words,
    cell: (row) =>
      of(row).length === 0 ? null : (
        <PartButton workload={row} part={part} label={`${title}: ${of(row).join(", ")}`}>
          <Names names={of(row)} />
        </PartButton>
      ),
  };
}

const name: Kind = {
  domain: words,
  cell: (row) => <NameCell workload={row} />,
  csv: ["id", "name"],
};

const status: Kind = {
  domain: {
    kind: "choice",
    choices: Object.fromEntries(Object.keys(phaseTones).map((phase) => [phase, phase])),
  },
  cell: (row) => <StatusCell workload={row} />,
  csv: ["phase", "reason", "message"],
};

const pods: Kind = {
  domain: like("2"),
  cell: (row) => {
    const { runningPods, requestedPods } = row.footprint;
    const counts = `${formatNumber(runningPods)}/${formatNumber(requestedPods)}`;
    return (
      <PartButton workload={row} part="pods" label={`Pods: ${counts} running`}>
        {counts}
      </PartButton>
    );
  },
  csv: ["runningPods", "requestedPods"],
};

const gpuMemory: Kind = {
  domain: like("16Gi"),
  cell: ({ footprint: { gpuMemoryAllocated: held } }) =>
    held === null ? <NotAvailable why="The size of its cards is not known" /> : sizeText(held),
};

const idleGpus: Kind = {
  domain: like("1"),
  cell: ({ idleGpus: idle, footprint }) => {
    if (idle !== null) return idle > 0 ? <Tag tone="wait">{idle} idle</Tag> : 0;
    return footprint.allocated.gpus > 0 ? <NotAvailable why="Nothing measures its GPUs" /> : null;
  },
};

const images: Kind = {
  domain: words,
  cell: (row) => (row.images.length > 0 ? <Names names={row.images} /> : null),
};

const types = {
  batch: "Batch",
  training: "Training",
  workspace: "Workspace",
  inference: "Inference",
};
const categories = { Build: "Build", Train: "Train", Deploy: "Deploy" };
const engines = { local: "Local", slurm: "Slurm", kubernetes: "Kubernetes" };
const architectures = { Standard: "Standard", Distributed: "Distributed" };
const priorities = {
  "very-high": "Very high",
  high: "High",
  "medium-high": "Medium high",
  medium: "Medium",
  "medium-low": "Medium low",
  low: "Low",
  "very-low": "Very low",
};

// prettier-ignore
const table: [id: string, title: string, width: number, kind: Kind][] = [
  ["name", "Workload", 176, name],
  ["phase", "Status", 232, status],
  ["type", "Type", 88, choice((row) => row.type, types)],
  ["category", "Category", 96, choice((row) => row.category, categories)],
  ["priority", "Priority", 108, choice((row) => row.priority, priorities)],
  ["preemptible", "Preemptible", 112, choice((row) => `${row.preemptible}` as const, { true: "Yes", false: "No" })],
  ["project", "Project", 88, text((row) => row.project)],
  ["department", "Department", 116, text((row) => row.department)],
  ["user", "Created by", 96, text((row) => row.user)],
  ["pool", "Pool", 100, text((row) => row.pool)],
  ["queue", "Queue", 100, text((row) => row.queue)],
  ["engine", "Engine", 100, choice((row) => row.engine, engines)],
  ["connections", "Connections", 108, parts("connections", "Connections", (row) => row.connections.map((each) => each.name))],
  ["dataSources", "Data sources", 140, parts("dataSources", "Data sources", (row) => row.spec.dataSources ?? [])],
  ["images", "Image", 240, images],
  ["architecture", "Architecture", 112, choice((row) => row.architecture, architectures)],
  ["runningPods", "Pods", 76, pods],
  ["requestedRuns", "Runs", 76, count((row) => row.runs?.total ?? 1)],
  ["requestedGpus", "GPUs", 62, count((row) => row.footprint.requested.gpus)],
  ["allocatedGpus", "GPUs allocated", 126, count((row) => row.footprint.allocated.gpus)],
  ["requestedGpuMemory", "GPU memory", 116, size((row) => row.footprint.gpuMemoryRequested)],
  ["allocatedGpuMemory", "GPU memory allocated", 168, gpuMemory],
  ["idleGpus", "Idle GPUs", 108, idleGpus],
  ["requestedCpus", "CPUs", 68, count((row) => row.footprint.requested.cpus)],
  ["allocatedCpus", "CPUs allocated", 126, count((row) => row.footprint.allocated.cpus)],
  ["requestedMemory", "Memory", 88, size((row) => row.footprint.requested.memory)],
  ["allocatedMemory", "Memory allocated", 142, size((row) => row.footprint.allocated.memory)],
  ["pendingSeconds", "Pending time", 116, duration((row) => row.pendingSeconds)],
  ["runSeconds", "Run time", 82, duration((row) => row.runSeconds)],
  ["guaranteedUntil", "Guaranteed for", 128, time((row) => row.guaranteedUntil, ({ at }) => <TimeLeft until={at} />)],
  ["cost", "Cost", 80, { domain: like("12.50"), cell: (row) => formatMoney(row.cost) }],
  ["exitCode", "Exit code", 92, { domain: like("1"), cell: (row) => row.exitCode }],
  ["createdAt", "Created", 96, time((row) => row.createdAt)],
  ["startedAt", "Started", 96, time((row) => row.startedAt)],
  ["finishedAt", "Ended", 96, time((row) => row.finishedAt)],
  ["deletedAt", "Deleted", 96, time((row) => row.deletedAt)],
];

export const columns: Column[] = table.map(([id, title, width, kind]) => ({
  id,
  title,
  width,
  ...kind,
}));

/** All that can be filtered by, but for labels. */
export const fields: Pick<Column, "id" | "title" | "domain">[] = [
  ...columns,
  { id: "id", title: "ID", domain: like("1200") },
  { id: "reason", title: "Reason", domain: words },
  { id: "requestedPods", title: "Pods requested", domain: like("2") },
];

// prettier-ignore
export const usualColumns = [
  "name", "phase", "type", "project", "user", "connections", "runningPods", "requestedGpus",
  "runSeconds", "cost", "createdAt",
];

export const phoneColumns = ["name", "phase"];
