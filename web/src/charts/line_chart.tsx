import { useMemo, useState, type KeyboardEvent, type PointerEvent } from "react";
import { formatTime } from "../format/time";
import classes from "./charts.module.css";
import { useHiding, WithLegend } from "./legend";
import { bandOf, describeLine, lastOf, nearest, pathsOf, seriesColor, type Line } from "./lines";
import { areaOf, pixelOf, placeAfter, Plot, useWidth, type Axes } from "./plot";
import { extentOf, linearScale, timeScale, type Scale } from "./scales";
import type { Unit } from "./units";

export interface Along {
  title?: string;
  scale: (min: number, max: number, length: number) => Scale;
  format: (x: number) => string;
}

const overTime: Along = {
  scale: (min, max, length) => timeScale(min, max, Math.max(2, length / 57)),
  format: formatTime,
};

/** One of the `xs`, and the way to move it. Charts that are given the same one move together. */
export type Cursor = readonly [number | undefined, (x: number | undefined) => void];

interface Props {
  label: string;
  unit: Unit;
  /** In rising order. They are times in milliseconds, unless `along` is given. */
  xs: readonly number[];
  lines: readonly Line[];
  along?: Along;
  /** For values that are means over steps, which end at `xs`: where the first step begins. */
  stepsFrom?: number;
  /** The y axis need not include zero. */
  tight?: boolean;
  legend?: boolean;
  height?: number;
  cursor?: Cursor;
  /** Lets a stretch be marked, by dragging or with Shift and the arrows. Not for `along`. */
  onZoom?: (from: number, to: number) => void;
}

const leastDrag = 6;

export function LineChart(props: Props) {
  const { label, unit, xs, lines, along = overTime, tight, legend = true, onZoom } = props;
  const { stepsFrom, height = 168 } = props;
  const start = stepsFrom ?? xs[0] ?? 0;
  const end = xs.at(-1) ?? start;
  const [width, measure] = useWidth();
  const { hidden, setHidden } = useHiding();
  const ownCursor = useState<number>();
  const [cursor, setCursor] = props.cursor ?? ownCursor;
  const [isActive, setActive] = useState(false);
  const [mark, setMark] = useState<{ from: number; to: number }>();

  // A moving cursor draws every chart again, but none of this.
  const { axes, area, colored, shown, paths, summary } = useMemo(() => {
    const colored = lines.map((line, place) => ({ color: seriesColor(place), ...line }));
    const shown = colored.filter(({ name }) => !hidden.has(name));
    const all = shown.flatMap(({ values, band }) => [values, band?.low ?? [], band?.high ?? []]);
    const [min, max] = extentOf([...all.flat(), tight ? null : 0]);
    const axes: Axes = {
      height,
      gutter: along === overTime ? 58 : undefined,
      xTitle: along.title,
      x: (length) => along.scale(start, end, length),
      y: (length) => linearScale(min, max, unit, Math.floor(length / 32)),
    };
    const area = areaOf(axes, width);
    const paths = shown.map(({ name, color, stroke, values, band }) => {
      const { line, dots } = pathsOf(xs, values, area, stepsFrom);
      return (
        <g key={name} style={{ color }} data-line={name}>
          {band && <path className={classes.band} d={bandOf(xs, band.low, band.high, area)} />}
          <path className={classes.line} data-stroke={stroke} d={line} />
          {dots && <path className={classes.dots} d={dots} />}
        </g>
      );
    });
    const span = `From ${along.format(start)} to ${along.format(end)}.`;
    const summary = [span, ...shown.map((line) => describeLine(line, unit))].join(" ");
    return { axes, area, colored, shown, paths, summary };
  }, [lines, hidden, tight, height, along, stepsFrom, start, end, unit, width, xs]);

  const placeOf = (pixel: number) => nearest(xs.map((x) => Math.abs(area.x(x) - pixel)));
  const place = cursor === undefined ? undefined : placeOf(area.x(cursor));
  const at = xs[place ?? -1];
  const text = (value: number | null | undefined) => (value == null ? "–" : unit.format(value));

  const point = (event: PointerEvent) => {
    const pixel = Math.max(0, Math.min(area.width, pixelOf(event, area).x));
    setActive(true);
    setCursor(xs[placeOf(pixel) ?? -1]);
    return start + (pixel / area.width) * (end - start);
  };
  const leave = () => {
    setActive(false);
    setCursor(undefined);
    setMark(undefined);
  };
  const zoom = (from: number, to: number, least: number) => {
    if (Math.abs(area.x(to) - area.x(from)) < least) return setMark(undefined);
    leave();
    onZoom?.(Math.min(from, to), Math.max(from, to));
  };
  const press = (event: KeyboardEvent) => {
    const to = xs[placeAfter(event, place, xs.length) ?? -1];
    if (to !== undefined) {
      setActive(true);
      setCursor(to);
      setMark(onZoom && event.shiftKey ? { from: mark?.from ?? at ?? to, to } : undefined);
    } else if (mark && event.key === "Enter") {
      zoom(mark.from, mark.to, 1);
    }
  };

  const rows = shown.flatMap(({ name, color, values, band }) => {
    const [value, low, high] = [values, band?.low, band?.high].map((each) => each?.[place ?? -1]);
    const row = { name, color, text: value == null ? "no reading" : text(value) };
    return band && low != null
      ? [row, { name: band.name, text: `${text(low)} to ${text(high)}` }]
      : [row];
  });
  const entries = colored.map(({ name, color, stroke, values }) => ({
    name,
    color,
    dashed: stroke === "dashed" || undefined,
    value: text(place === undefined ? lastOf(values) : values[place]),
  }));

  return (
    <WithLegend label={label} entries={legend ? entries : []} {...{ hidden, setHidden }}>
      <Plot
        {...{ label, summary, axes, area }}
        ref={measure}
        tip={
          isActive && at !== undefined
            ? { x: area.x(at), title: along.format(at), rows }
            : undefined
        }
        data-zooms={onZoom && true}
        onPointerDown={(event) => {
          const from = point(event);
          if (!onZoom || event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setMark({ from, to: from });
        }}
        onPointerMove={(event) => {
          const to = point(event);
          if (mark && event.buttons) setMark({ ...mark, to });
        }}
        onPointerUp={(event) => mark && zoom(mark.from, point(event), leastDrag)}
        onPointerLeave={(event) => event.pointerType !== "touch" && leave()}
        onPointerCancel={leave}
        onBlur={leave}
        onKeyDown={press}
      >
        {paths}
        {mark && (
          <rect
            className={classes.mark}
            x={area.x(Math.min(mark.from, mark.to))}
            width={Math.abs(area.x(mark.to) - area.x(mark.from))}
            height={area.height}
          />
        )}
        {at !== undefined && (
          <g transform={`translate(${area.x(at)})`}>
            <line className={classes.cursor} y2={area.height} />
            {shown.map(({ name, color, values }) => {
              const value = values[place ?? -1];
              return value != null && <circle key={name} r={3} cy={area.y(value)} fill={color} />;
            })}
          </g>
        )}
      </Plot>
    </WithLegend>
  );
}
