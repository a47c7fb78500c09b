// A reply of metrics, as the charts take it.

import type { Schema } from "../api/types";
import { seriesColor, type Line } from "../charts/lines";
import * as units from "../charts/units";

export type Report = Schema<"MetricsReport">;
export type Chart = Schema<"Chart">;
type Steps = Pick<Report, "start" | "end" | "stepSeconds">;
type Measurement = Pick<Schema<"Measurement">, "type" | "labels" | "title" | "values">;

/** With the words beside a chart's title, where its axis has bare numbers. */
export const unitsByName: Record<Chart["unit"], readonly [units.Unit, string?]> = {
  percent: [units.percent],
  ratio: [units.ratio],
  bytes: [units.bytes],
  "bytes-per-second": [units.perSecond(units.bytes)],
  watts: [units.watts],
  seconds: [units.seconds],
  milliseconds: [units.milliseconds],
  cores: [
    { ...units.unitOf(""), format: (value) => units.plain.format(+value.toFixed(3)) },
    "cores",
  ],
  gpus: [units.count],
  pods: [units.count],
  replicas: [units.count],
  requests: [units.count],
  tokens: [units.count],
  "requests-per-second": [units.unitOf("/s"), "requests a second"],
  "tokens-per-second": [units.unitOf("/s"), "tokens a second"],
  "per-second": [units.unitOf("/s"), "a second"],
};

/** The end of each step. */
export function timesOf({ start, end, stepSeconds }: Steps): number[] {
  const [from, until, step] = [Date.parse(start), Date.parse(end), Math.round(stepSeconds * 1000)];
  const length = Math.ceil((until - from) / step);
  return Array.from({ length }, (_, place) => Math.min(until, from + (place + 1) * step));
}

const isOfOneGpu = ({ labels }: Measurement) => "gpu" in labels;

/** A GPU has the same colour in all of a reply's charts. */
export function gpuColors(measurements: readonly Measurement[]): Map<string, string> {
  const titles = new Set(measurements.filter(isOfOneGpu).map(({ title }) => title));
  return new Map([...titles].map((title, place) => [title, seriesColor(place)]));
}

export function linesOf(
  measurements: readonly Measurement[],
  times: readonly number[],
  colors: ReadonlyMap<string, string>,
): Line[] {
  const hasGpus = measurements.some(isOfOneGpu);
  return measurements.map(({ type, title, values }): Line => {
    const known = new Map(values.map(({ timestamp, value }) => [Date.parse(timestamp), value]));
    const line = { name: title || "Used", values: times.map((time) => known.get(time) ?? null) };
    const gpuColor = colors.get(title);
    if (gpuColor) return { ...line, color: gpuColor };
    if (/_LIMIT_|_MAX$/.test(type)) return { ...line, color: "var(--bad)", stroke: "dashed" };
    if (/_REQUEST_(BYTES|CORES)$|^DESIRED_|^POD_COUNT/.test(type)) {
      return { ...line, color: "var(--text-faint)", stroke: "dashed" };
    }
    if (type.includes("FAILURE")) return { ...line, color: "var(--bad)" };
    return hasGpus ? { ...line, color: "var(--text)", stroke: "bold" } : line;
  });
}

/** From buckets that each include the ones before. One empty bin is left at either end. */
export function binsOf(buckets: readonly Measurement[]): { edges: number[]; counts: number[] } {
  const totals = buckets.map(({ values }) => values[0]?.value ?? 0);
  const counts = totals.map((total, place) => Math.max(0, total - (totals[place - 1] ?? 0)));
  const bounds = buckets.map(({ labels }) => (labels.le === "+Inf" ? Infinity : Number(labels.le)));
  const first = Math.max(0, counts.findIndex(Boolean) - 1);
  const end = counts.findLastIndex(Boolean) + 2;
  return { edges: [0, ...bounds].slice(first, end + 1), counts: counts.slice(first, end) };
}
