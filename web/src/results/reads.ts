import { useState } from "react";
import { api } from "../api/client";
import { liveInterval, useRead } from "../api/queries";
import type { paths } from "../api/schema";
import { workloadKey, type Schema, type Workload } from "../api/types";
import { hasEnded } from "../logs/owners_only";

export type Results = Schema<"SweepResults">;
export type Statistics = Schema<"ResultStatistics">;
export type Run = Schema<"ResultRow">;
type Query = paths["/api/v1/workloads/{id}/results"]["get"]["parameters"]["query"];

export const pageSize = 25;
const sampleSize = 1000;

/** One of a run's `parameters` or `results`. */
export function valueIn(values: unknown, name: string): number | string | undefined {
  if (typeof values !== "object" || values === null) return undefined;
  const value: unknown = Reflect.get(values, name);
  return typeof value === "number" || typeof value === "string" ? value : undefined;
}

export function runPath(workload: Workload, index: number): string {
  return `/workloads/${workloadKey({ id: workload.id, index })}`;
}

/** One that makes the server read all runs is repeated less often, the more there are. */
function useResults(workload: Workload, query: Query, readsAll: boolean, enabled = true) {
  const id = workloadKey(workload);
  const { total = 0, pending = 0 } = workload.runs ?? {};
  const pause = readsAll ? Math.floor((total - 0.9 * pending) / 20_000) * 1000 : 0;
  const isOver = hasEnded(workload.phase);
  return useRead(
    ["results", id, query, isOver && [workload.finishedAt, workload.runs]],
    (signal) =>
      api.GET("/api/v1/workloads/{id}/results", { params: { path: { id }, query }, signal }),
    { live: !isOver && liveInterval + pause, keepPrevious: true, enabled },
  );
}

interface Rows {
  phase?: string;
  sortBy?: string;
  sortOrder?: "desc";
  offset?: number;
}

export function useRuns(workload: Workload, rows: Rows = {}) {
  const query = { statistics: false, allNames: false, limit: pageSize, offset: 0, ...rows };
  return useResults(workload, query, Boolean(rows.phase ?? rows.sortBy));
}

/** The statistics of the result `wanted`, or else of a likely one, and a sample of the runs. */
export function useAnalysis(workload: Workload, first: Results, wanted: string | undefined) {
  const [names, setNames] = useState(first.results);
  const hasNumber = (name: string) =>
    first.runs.some(({ results }) => typeof valueIn(results, name) === "number");
  const result =
    [wanted, workload.sweep?.precision?.result].find((name) => name && names.includes(name)) ??
    first.results.find(hasNumber);
  const query = { result, convergence: true, phase: "Completed", sample: sampleSize };
  const read = useResults(workload, query, true, first.counts.completed > 0);
  if (read.data && read.data.results !== names) setNames(read.data.results);

  const described = read.data?.statistics ?? [];
  const statistics = described.find(({ count }) => count > 0) ?? described[0];
  return { read, names, statistics, result: result ?? statistics?.name };
}
