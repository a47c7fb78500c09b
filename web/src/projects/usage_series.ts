import type { Schema } from "../api/types";
import { formatMoney, formatNumber, millionthsOf } from "../format/quantities";
import { formatMonth } from "./months";

export type Usage = Schema<"UsageReport">;
export type UsageKey = Schema<"UsageList">["groupBy"][number];

export const measures = [
  ["gpuHours", "GPU hours"],
  ["cpuHours", "CPU hours"],
  ["memoryHours", "Memory GiB hours"],
  ["attempts", "Attempts"],
  ["cost", "Cost"],
] as const;

export type Measure = (typeof measures)[number][0];

/** Some use never reads as none. */
export function formatHours(hours: number): string {
  return hours > 0 && hours < 0.01 ? "<0.01" : formatNumber(hours);
}

/** `value` is for drawing. Money is added up exactly for `text`. */
export function sumOf(rows: readonly Usage[], measure: Measure): { value: number; text: string } {
  if (measure === "cost") {
    const sum = rows.reduce((before, { cost }) => before + millionthsOf(cost), 0n);
    return { value: Number(sum) / 1e6, text: formatMoney(sum) };
  }
  const value = rows.reduce((before, row) => before + row[measure], 0);
  return { value, text: formatHours(value) };
}

interface Group {
  name: string;
  has: (row: Usage) => boolean;
}

/** Months are in their order and the rest largest first. What is beyond `most` becomes one group. */
function groupsOf(rows: readonly Usage[], key: UsageKey, measure: Measure, most: number): Group[] {
  const sums = new Map<string, number>();
  for (const row of rows) {
    sums.set(row[key] ?? "", (sums.get(row[key] ?? "") ?? 0) + sumOf([row], measure).value);
  }
  const isMonth = key === "month";
  const ranked = [...sums]
    .sort((one, other) => (isMonth ? other[0].localeCompare(one[0]) : other[1] - one[1]))
    .map(([name]) => name);
  const kept = ranked.length > most ? ranked.slice(0, most - 1) : ranked;
  const groups = kept.map((name) => ({
    name: isMonth ? formatMonth(name) : name,
    has: (row: Usage) => row[key] === name,
  }));
  if (kept.length < ranked.length) {
    const name = isMonth ? "Earlier" : `${ranked.length - kept.length} others`;
    groups.push({ name, has: (row) => !kept.includes(row[key] ?? "") });
  }
  return isMonth ? groups.reverse() : groups;
}

/** A bar for each value of `key`, divided by those of `within`. */
export function barsOf(rows: readonly Usage[], measure: Measure, key: UsageKey, within?: UsageKey) {
  const bars = groupsOf(rows, key, measure, 18);
  const title = new Map(measures).get(measure) ?? measure;
  const parts = within ? groupsOf(rows, within, measure, 8) : [{ name: title, has: () => true }];
  const series = parts.map(({ name, has }) => {
    const own = rows.filter(has);
    const sums = bars
      .map((bar) => own.filter(bar.has))
      .map((some) => (some.length > 0 ? sumOf(some, measure) : null));
    return {
      name,
      values: sums.map((sum) => sum?.value ?? null),
      texts: sums.map((sum) => sum?.text ?? ""),
    };
  });
  return { categories: bars.map(({ name }) => name), series };
}
