import { useMemo, useState, type PointerEvent } from "react";
import { counted } from "../format/quantities";
import classes from "./charts.module.css";
import { nearest } from "./lines";
import { areaOf, pixelOf, placeAfter, Plot, useWidth, type Axes } from "./plot";
import { placeLabels } from "./point_labels";
import { extentOf, linearScale, logScale, namedScale, type Scale } from "./scales";
import { plain, type Unit } from "./units";

export interface Point {
  x: number;
  y: number;
  /** Drawn beside it, where there is room. */
  label?: string;
  /** Heads its tooltip, in place of `label`. */
  name?: string;
  /** It is on the Pareto front, whose points are joined, and stand out from the rest. */
  front?: boolean;
  chosen?: boolean;
  /** The names and texts in its tooltip, in place of x and y. */
  rows?: readonly (readonly [string, string])[];
}

export interface Axis {
  title: string;
  unit?: Unit;
  /** Ignored unless all values are positive. */
  log?: boolean;
  /** The axis includes zero. */
  zero?: boolean;
}

interface Props<P extends Point> {
  label: string;
  /** With `categories`, a point's x is near its category's place among them. */
  x: Axis & { categories?: readonly string[] };
  y: Axis;
  points: readonly P[];
  onPick?: (point: P) => void;
  height?: number;
}

function scaleOf({ unit = plain, log, zero }: Axis, values: number[], parts: number): Scale {
  const [min, max] = extentOf(values);
  if (log && min > 0) return logScale(min / 1.25, max * 1.25, unit, parts);
  return linearScale(zero ? Math.min(0, min) : min, zero ? Math.max(0, max) : max, unit, parts);
}

const reach = 24;
const mostListed = 20;

export function ScatterChart<P extends Point>(props: Props<P>) {
  const { label, x, y, points, onPick, height = 240 } = props;
  const [width, measure] = useWidth();
  const [place, setPlace] = useState<number>();
  const sorted = useMemo(() => [...points].sort((one, other) => one.x - other.x), [points]);
  const [xs, ys] = [sorted.map((point) => point.x), sorted.map((point) => point.y)];
  const axes: Axes = {
    height,
    xTitle: x.title,
    yTitle: y.title,
    x: (length) =>
      x.categories
        ? namedScale(x.categories, length)
        : scaleOf(x, xs, Math.max(2, Math.floor(length / 64))),
    y: (length) => scaleOf(y, ys, Math.floor(length / 28)),
  };
  const area = areaOf(axes, width);
  const spots = sorted.map((point) => ({ ...point, x: area.x(point.x), y: area.y(point.y) }));
  const front = spots.filter((spot) => spot.front);
  const rest = spots.filter((spot) => !spot.front);
  const isCloud = spots.length > 60;

  const textOf = ({ unit = plain }: Axis, value: number) => unit.format(value);
  const rowsOf = (point: P) =>
    point.rows?.map(([name, text]) => ({ name, text })) ?? [
      { name: x.title, text: x.categories?.[Math.round(point.x)] ?? textOf(x, point.x) },
      { name: y.title, text: textOf(y, point.y) },
    ];
  const rangeOf = (axis: Axis, values: number[]) => {
    const [min, max] = extentOf(values);
    return `${axis.title} from ${textOf(axis, min)} to ${textOf(axis, max)}`;
  };
  const across = x.categories
    ? `${x.title}: ${x.categories.slice(0, mostListed).join(", ")}`
    : rangeOf(x, xs);
  const listed = sorted
    .filter((point) => point.label && (point.front || sorted.length <= mostListed))
    .map((point) => {
      const figures = rowsOf(point).map(({ name, text }) => `${name} ${text}`);
      return ` ${point.label}${point.front ? ", on the Pareto front" : ""}: ${figures.join(", ")}.`;
    });
  const summary = `${counted(points.length, "point")}. ${rangeOf(y, ys)}, against ${across}.`;

  const placeUnder = (event: PointerEvent) => {
    const pixel = pixelOf(event, area);
    const distances = spots.map((spot) => Math.hypot(spot.x - pixel.x, spot.y - pixel.y));
    return extentOf(distances)[0] <= reach ? nearest(distances) : undefined;
  };
  const active = sorted[place ?? -1];

  return (
    <Plot
      {...{ label, axes, area }}
      summary={summary + listed.join("")}
      ref={measure}
      tip={
        active && { x: area.x(active.x), title: active.name ?? active.label, rows: rowsOf(active) }
      }
      data-picks={onPick && active && true}
      onPointerDown={(event) => setPlace(placeUnder(event))}
      onPointerMove={(event) => setPlace(placeUnder(event))}
      onPointerLeave={(event) => event.pointerType !== "touch" && setPlace(undefined)}
      onBlur={() => setPlace(undefined)}
      onClick={() => active && onPick?.(active)}
      onKeyDown={(event) => {
        if (event.key === "Enter" && active) onPick?.(active);
        setPlace(placeAfter(event, place, sorted.length) ?? place);
      }}
    >
      <polyline className={classes.front} points={front.map(({ x, y }) => `${x},${y}`).join(" ")} />
      <g
        fill={front.length > 0 ? "var(--text-faint)" : "var(--series-1)"}
        fillOpacity={isCloud ? 0.5 : 0.8}
      >
        {rest.map((spot, key) => (
          <circle key={key} cx={spot.x} cy={spot.y} r={isCloud ? 2.25 : 3.5} />
        ))}
      </g>
      {front.map((spot, key) => (
        <circle key={key} cx={spot.x} cy={spot.y} r={4.5} fill="var(--series-1)" />
      ))}
      {spots.map(
        (spot, key) =>
          (spot.chosen || key === place) && (
            <circle key={key} className={classes.ring} cx={spot.x} cy={spot.y} r={7.5} />
          ),
      )}
      {placeLabels([...front, ...rest], area.width, area.height).map((box, key) => (
        <text
          key={key}
          className={classes.label}
          x={box.isLeft ? box.x + box.width : box.x}
          y={box.y + 10}
          textAnchor={box.isLeft ? "end" : "start"}
        >
          {box.text}
        </text>
      ))}
    </Plot>
  );
}
