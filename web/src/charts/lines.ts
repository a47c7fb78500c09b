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

/** A value that has gaps on both sides is no line, so it is among the dots. */
export function pathsOf(xs: readonly number[], values: Values, area: Projection) {
  const paths = { line: "", dots: "" };
  for (const points of stretchesOf(xs, values, area)) {
    if (points.length > 1) paths.line += `M${points.join("L")}`;
    else paths.dots += `M${points.join()}h0`;
  }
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
