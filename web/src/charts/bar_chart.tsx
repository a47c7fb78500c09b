import { useState, type PointerEvent, type ReactNode } from "react";
import classes from "./charts.module.css";
import { useHiding, WithLegend } from "./legend";
import { nearest, seriesColor, type Values } from "./lines";
import { areaOf, pixelOf, placeAfter, Plot, useWidth } from "./plot";
import type { Area, Axes } from "./plot";
import { extentOf, linearScale, namedScale } from "./scales";
import type { Unit } from "./units";

export interface Series {
  name: string;
  /** One for each bar. None is negative. */
  values: Values;
  /** What the tooltip says in their place, where a number would not be exact. */
  texts?: readonly string[];
  color?: string;
}

interface Common {
  label: string;
  unit: Unit;
  series: readonly Series[];
  height?: number;
}

interface BarsProps extends Common, Pick<Axes, "x" | "xTitle" | "yTitle"> {
  bars: readonly { title: string; from: number; to: number }[];
  /** In pixels. */
  widest?: number;
  over?: (area: Area) => ReactNode;
}

/** Stacked bars on any axis. */
export function Bars(props: BarsProps) {
  const { label, unit, series, bars, x, xTitle, yTitle, height = 168, widest = Infinity } = props;
  const [width, measure] = useWidth();
  const hiding = useHiding();
  const [place, setPlace] = useState<number>();

  const colored = series.map((each, order) => ({ color: seriesColor(order), ...each }));
  const shown = colored.filter(({ name }) => !hiding.hidden.has(name));
  const stacks = bars.map((bar, column) => {
    let top = 0;
    const parts = shown.flatMap(({ name, color, values, texts }) => {
      const value = values[column];
      if (value == null || (value === 0 && series.length > 1)) return [];
      const text = texts?.[column] ?? unit.format(value);
      return [{ name, color, text, bottom: top, top: (top += value) }];
    });
    return { ...bar, parts, top };
  });
  const most = extentOf(stacks.map(({ top }) => top))[1];
  const y = (length: number) => linearScale(0, most, unit, Math.floor(length / 32));
  const axes = { height, x, y, xTitle, yTitle };
  const area = areaOf(axes, width);
  const columns = stacks.map((stack) => {
    const room = area.x(stack.to) - area.x(stack.from);
    return { ...stack, room, middle: area.x(stack.from) + room / 2 };
  });

  const active = columns[place ?? -1];
  const point = (event: PointerEvent) => {
    const pixel = pixelOf(event, area).x;
    setPlace(nearest(columns.map(({ middle }) => Math.abs(middle - pixel))));
  };
  const summary = columns
    .filter(({ top }) => top > 0)
    .map(({ title, parts }) => {
      const texts = parts.map(({ name, text }) => (series.length > 1 ? `${name} ${text}` : text));
      return `${title}: ${texts.join(", ")}.`;
    })
    .join(" ");

  return (
    <WithLegend label={label} entries={series.length > 1 ? colored : []} {...hiding}>
      <Plot
        {...{ label, axes, area }}
        summary={summary || "All are zero."}
        ref={measure}
        tip={active && { x: active.middle, title: active.title, rows: active.parts }}
        onPointerDown={point}
        onPointerMove={point}
        onPointerLeave={(event) => event.pointerType !== "touch" && setPlace(undefined)}
        onBlur={() => setPlace(undefined)}
        onKeyDown={(event) => setPlace(placeAfter(event, place, bars.length) ?? place)}
      >
        {active && (
          <rect
            className={classes.column}
            x={active.middle - active.room / 2}
            width={active.room}
            height={area.height}
          />
        )}
        {columns.map(({ parts, room, middle }, column) => {
          const thickness = Math.min(widest, Math.max(room * 0.7, room - 2));
          return parts.map(({ name, color, bottom, top }) => {
            // The least amount must not look like none.
            const length = Math.max(top > bottom ? 1 : 0, area.y(bottom) - area.y(top));
            return (
              <rect
                key={`${column} ${name}`}
                x={middle - thickness / 2}
                y={area.y(bottom) - length}
                width={thickness}
                height={length}
                rx={1}
                fill={color}
                fillOpacity={0.8}
              />
            );
          });
        })}
        {props.over?.(area)}
      </Plot>
    </WithLegend>
  );
}

/** A bar for each category, such as a day. Several series are stacked, and have a legend. */
export function BarChart({ categories, ...rest }: Common & { categories: readonly string[] }) {
  const bars = categories.map((title, place) => ({ title, from: place - 0.4, to: place + 0.4 }));
  return <Bars {...rest} bars={bars} widest={40} x={(length) => namedScale(categories, length)} />;
}
