import { Bars } from "./bar_chart";
import classes from "./charts.module.css";
import type { Area } from "./plot";
import { extentOf, linearScale, namedScale } from "./scales";
import { count, type Unit } from "./units";

interface Props {
  label: string;
  /** What is counted, such as "Runs". */
  noun: string;
  counts: readonly number[];
  /** One more than there are counts. */
  edges: readonly number[];
  /** Of the edges. */
  unit: Unit;
  /** The bins differ in size, but are drawn alike. The last edge may then be infinite. */
  uneven?: boolean;
  xTitle?: string;
  marker?: { name: string; value: number };
  height?: number;
}

export function Histogram({ noun, counts, edges, unit, uneven, marker, ...rest }: Props) {
  const [min, max] = extentOf(edges);
  const names = edges.map((edge) => (edge === Infinity ? "∞" : unit.format(edge)));
  const bars = counts.map((_, place) => {
    const [from = 0, to = 0] = edges.slice(place);
    const [low = "", high = ""] = names.slice(place);
    const title = to === Infinity ? `Over ${low}` : from === to ? low : `${low} to ${high}`;
    if (uneven) return { title, from: place, to: place + 1 };
    return min === max ? { title, from: -0.1, to: 0.1 } : { title, from, to };
  });
  const x = (length: number) => {
    if (uneven) return namedScale(names, length, 0);
    if (min === max) return namedScale(names.slice(0, 1), length);
    return linearScale(min, max, unit, Math.max(2, Math.floor(length / 64)));
  };
  const over = (area: Area) =>
    marker &&
    min < max && (
      <g transform={`translate(${area.x(marker.value)})`}>
        <line className={classes.marker} y1={-8} y2={area.height} />
        <text className={classes.label} y={-13} textAnchor="middle">
          {marker.name}
        </text>
      </g>
    );
  const series = [{ name: noun, values: counts }];
  return <Bars {...rest} {...{ bars, x, over, series }} unit={count} yTitle={noun} />;
}
