// The period that all charts show, and how the URL spells it.

import { formatDay } from "../charts/scales";
import { formatClock } from "../format/time";

export const presets = [
  ["5m", "Last 5 minutes"],
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["6h", "Last 6 hours"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
] as const;

export const wholeLife = "Whole lifetime";

/** The query of the route of metrics. With none of these, it is the workload's whole life. */
export interface Period {
  since?: string;
  start?: string;
  end?: string;
}

/** A preset such as "15m", or "START/END", where no END means now. Other text is no period. */
export function parsePeriod(text: string | undefined): Period | undefined {
  if (presets.some(([since]) => since === text)) return { since: text };
  const [from = "", to] = text?.split("/") ?? [];
  const [start, end] = [Date.parse(from), to === "" ? Infinity : Date.parse(to ?? "")];
  if (!(start < end)) return undefined;
  return {
    start: new Date(start).toISOString(),
    end: end === Infinity ? undefined : new Date(end).toISOString(),
  };
}

export function spellPeriod(start: number, end?: number): string {
  const spelt = (time: number) => new Date(time).toISOString().replace(".000", "");
  return `${spelt(start)}/${end === undefined ? "" : spelt(end)}`;
}

export function describePeriod({ since, start, end }: Period): string {
  if (!start) return presets.find(([each]) => each === since)?.[1] ?? wholeLife;
  const [from, to] = [Date.parse(start), Date.parse(end ?? start)];
  const clock = (time: number) => formatClock(time).slice(0, (from + to) % 60_000 ? 8 : 5);
  const day = formatDay(to) === formatDay(from) && to - from < 86_400_000 ? "" : formatDay(to);
  const until = end ? [day, clock(to)].filter(Boolean).join(", ") : "now";
  return `${formatDay(from)}, ${clock(from)} – ${until}`;
}
