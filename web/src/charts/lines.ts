// The geometry and the words of a chart of lines.

import type { Area } from "./plot";
import { extentOf } from "./scales";
import type { Unit } from "./units";

/** One for each of the chart's `xs`. A null is a gap. */
export type Values = readonly (number | null)[];

export interface Line {
  name: string;
  values: Values;
  color?: string;
  /** Bold is for a total or an average among its parts, and dashed for a bound. */
  stroke?: "bold" | "dashed";
  band?: { name: string; low: Values; high: Values };
}

export function seriesColor(place: number): string {
  return `var(--series-${(place % 8) + 1})`;
}

type Projection = Pick<Area, "x" | "y">;

/** Each run of values between gaps, as the points of a path. */
function stretchesOf(xs: readonly number[], values: Values, area: Projection): string[][] {
  const stretches: string[][] = [[]];
  xs.forEach((x, place) => {
    const value = values[place];
    if (value == null) stretches.push([]);
    else stretches.at(-1)?.push(`${area.x(x)} ${area.y(value)}`);
  });
  return stretches.filter((points) => points.length > 0);
}

/**
 * A value with gaps on both sides is also a dot. With `start`, each is the mean over the step that
 * ends at its x, and a line begins where its first step does.
 */
export function pathsOf(xs: readonly number[], values: Values, area: Projection, start?: number) {
  const paths = { line: "", dots: "" };
  xs.forEach((x, place) => {
    const value = values[place];
    if (value == null) return;
    const point = `${area.x(x)} ${area.y(value)}`;
    if (values[place - 1] != null) {
      paths.line += `L${point}`;
      return;
    }
    const lead = start === undefined ? "" : `${area.x(xs[place - 1] ?? start)} ${area.y(value)}L`;
    paths.line += `M${lead}${point}`;
    if (values[place + 1] == null) paths.dots += `M${point}h0`;
  });
  return paths;
}

export function bandOf(xs: readonly number[], low: Values, high: Values, area: Projection): string {
  const lower = stretchesOf(xs, low, area);
  return stretchesOf(xs, high, area)
    .map((points, place) => `M${[...points, ...(lower[place] ?? []).reverse()].join("L")}Z`)
    .join("");
}

export function lastOf(values: Values): number | undefined {
  return values.findLast((value) => value !== null);
}

export function describeLine({ name, values }: Line, unit: Unit): string {
  const last = lastOf(values);
  if (last === undefined) return `${name}: no values.`;
  const [least, most] = extentOf(values).map((value) => unit.format(value));
  return least === most
    ? `${name}: ${least} throughout.`
    : `${name}: between ${least} and ${most}, last ${unit.format(last)}.`;
}

/** The place of the least of `distances`. */
export function nearest(distances: readonly number[]): number | undefined {
  const place = distances.indexOf(extentOf(distances)[0]);
  return place < 0 ? undefined : place;
}
