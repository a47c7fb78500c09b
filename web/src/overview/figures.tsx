import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { Phase, Schema } from "../api/types";
import { counted, formatBytes, formatNumber, formatPercent } from "../format/quantities";
import { Stat, Stats } from "../ui/figures";
import { activityOf, type Room } from "./capacity";
import classes from "./overview.module.css";

export function ToWorkloads({ filter, children }: { filter: string; children: ReactNode }) {
  return (
    <Link to="/workloads" search={{ filter }} className={classes.link}>
      {children}
    </Link>
  );
}

function Part({ held, of }: { held: string; of: string }) {
  return (
    <>
      {held} <span className={classes.of}>of {of}</span>
    </>
  );
}

interface Props {
  summary: Schema<"SummaryReport">;
  room: Room;
  top: Schema<"TopEntry">[];
  /** The caller sees the workloads of only some projects. */
  isPartial: boolean;
}

function GpuFigures({ room: { capacity, allocated }, top, isPartial }: Props) {
  const { busy, idle, unmeasured } = activityOf(top);
  const isUnknown = unmeasured > 0 && busy + idle === 0;
  const unknown = <span className={classes.of}>Not available</span>;
  const caveat = unmeasured > 0 ? `${formatNumber(unmeasured)} not measured` : undefined;
  return (
    <>
      <Stat
        label="GPUs allocated"
        value={<Part held={formatNumber(allocated.gpus)} of={formatNumber(capacity.gpus)} />}
        note={`${formatNumber(Math.max(0, capacity.gpus - allocated.gpus))} free`}
      />
      <Stat
        label="GPUs busy"
        value={isUnknown ? unknown : formatNumber(busy)}
        note={caveat ?? (isPartial ? "In your projects" : "Allocated and at work")}
      />
      <Stat
        label="GPUs idle"
        value={
          isUnknown ? unknown : <ToWorkloads filter="idleGpus>0">{formatNumber(idle)}</ToWorkloads>
        }
        note={caveat ?? (isPartial ? "In your projects" : "Allocated but unused")}
      />
    </>
  );
}

function CpuFigures({ room: { capacity, allocated }, top }: Props) {
  const measured = top.flatMap(({ cpus }) => cpus ?? []);
  const used = measured.reduce((sum, cpus) => sum + cpus, 0);
  return (
    <>
      <Stat
        label="CPUs allocated"
        value={<Part held={formatNumber(allocated.cpus)} of={formatNumber(capacity.cpus)} />}
        note={
          measured.length > 0
            ? `${formatNumber(used, 1)} in use`
            : `${formatNumber(capacity.cpus - allocated.cpus)} free`
        }
      />
      <Stat
        label="Memory allocated"
        value={<Part held={formatBytes(allocated.memory)} of={formatBytes(capacity.memory)} />}
        note={
          capacity.memory > 0 && `${formatPercent(1 - allocated.memory / capacity.memory)} free`
        }
      />
    </>
  );
}

export function Figures(props: Props) {
  const { phases, runningRuns, pendingRuns, pending } = props.summary;
  const count = (phase: Phase) => (
    <ToWorkloads filter={`phase==${phase}`}>
      {formatNumber(phases.find((each) => each.phase === phase)?.workloads ?? 0)}
    </ToWorkloads>
  );
  const wanted = pending.gpus > 0 ? counted(pending.gpus, "GPU") : counted(pending.cpus, "CPU");
  return (
    <Stats>
      {props.room.capacity.gpus > 0 ? <GpuFigures {...props} /> : <CpuFigures {...props} />}
      <Stat
        label="Running"
        value={count("Running")}
        note={`${counted(runningRuns, "run")} in all`}
      />
      <Stat
        label="Pending"
        value={count("Pending")}
        note={pendingRuns > 0 ? `Waiting for ${wanted}` : "Nothing waits"}
      />
      <Stat label="Failed" value={count("Failed")} note="Until they are deleted" />
    </Stats>
  );
}
