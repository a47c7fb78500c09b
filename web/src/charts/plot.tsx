// What all charts share. They are SVG in the theme's variables, so a new theme needs no redrawing.

import { useCallback, useId, useState, type KeyboardEvent, type ReactNode } from "react";
import type { ComponentProps, PointerEvent } from "react";
import classes from "./charts.module.css";
import { letterWidth, type Scale } from "./scales";

export interface Axes {
  height: number;
  /** Each is given its length in pixels. */
  x: (length: number) => Scale;
  y: (length: number) => Scale;
  xTitle?: string;
  yTitle?: string;
  /** The least room for the y axis. Charts with the same one line up. */
  gutter?: number;
}

/** The room inside the axes. Its pixels count from its top left corner. */
export interface Area {
  left: number;
  top: number;
  width: number;
  height: number;
  xScale: Scale;
  yScale: Scale;
  x: (value: number) => number;
  y: (value: number) => number;
}

export function areaOf(axes: Axes, outerWidth: number): Area {
  const top = axes.yTitle ? 28 : 8;
  const height = axes.height - top - (axes.xTitle ? 42 : 24);
  const yScale = axes.y(height);
  const labels = yScale.ticks.map(({ text }) => text.length * letterWidth + 13);
  const left = Math.ceil(Math.max(axes.gutter ?? 28, ...labels));
  const width = Math.max(40, outerWidth - left - 8);
  const xScale = axes.x(width);
  const x = (value: number) => Math.round(xScale.share(value) * width * 10) / 10;
  const y = (value: number) => Math.round((1 - yScale.share(value)) * height * 10) / 10;
  return { left, top, width, height, xScale, yScale, x, y };
}

/** An element's width as it changes, and the ref to give it. */
export function useWidth(): [number, (element: HTMLElement | null) => void] {
  const [width, setWidth] = useState(0);
  const measure = useCallback((element: HTMLElement | null) => {
    if (!element) return;
    setWidth(element.clientWidth);
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [width, measure];
}

export interface Tip {
  /** The pixel of the area beside which it stands. */
  x: number;
  title?: string;
  rows: readonly { name: string; text: string; color?: string }[];
}

const mostRows = 10;

function Tooltip({ tip, area }: { tip: Tip; area: Area }) {
  const side =
    tip.x > area.width / 2 ? { right: area.width - tip.x + 20 } : { left: area.left + tip.x + 12 };
  return (
    <div className={classes.tip} style={{ top: area.top, ...side }}>
      {tip.title && <div className={classes.tipTitle}>{tip.title}</div>}
      {tip.rows.slice(0, mostRows).map(({ name, text, color }, place) => (
        <div key={place} className={classes.row}>
          {color && <span className={classes.swatch} style={{ color }} />}
          <span className={classes.name}>{name}</span> <span className={classes.value}>{text}</span>
        </div>
      ))}
      {tip.rows.length > mostRows && (
        <div className={classes.name}>and {tip.rows.length - mostRows} more</div>
      )}
    </div>
  );
}

function Grid({ area, axes }: { area: Area; axes: Axes }) {
  const { width, height, left } = area;
  return (
    <g className={classes.axes}>
      {area.yScale.ticks.map(({ value, text }) => (
        <g key={value} transform={`translate(0 ${Math.round(area.y(value)) + 0.5})`}>
          <line x2={width} />
          <text x={-8} dy="0.33em" textAnchor="end">
            {text}
          </text>
        </g>
      ))}
      <line className={classes.base} x2={width} y1={height + 0.5} y2={height + 0.5} />
      {area.xScale.ticks.map(({ value, text }) => {
        const x = Math.round(area.x(value)) + 0.5;
        const overhang = Math.max(0, x + (text.length * letterWidth) / 2 - width - 8);
        return (
          <g key={value} transform={`translate(${x} ${height})`}>
            <line className={classes.base} y2={4} />
            <text x={-overhang} y={17} textAnchor="middle">
              {text}
            </text>
          </g>
        );
      })}
      <text className={classes.axisTitle} x={width / 2} y={height + 37} textAnchor="middle">
        {axes.xTitle}
      </text>
      <text className={classes.axisTitle} x={-left} y={-16}>
        {axes.yTitle}
      </text>
    </g>
  );
}

/** Where the pointer is, in the area's pixels. */
export function pixelOf(event: PointerEvent, area: Area): { x: number; y: number } {
  const box = event.currentTarget.getBoundingClientRect();
  return { x: event.clientX - box.left - area.left, y: event.clientY - box.top - area.top };
}

/** The place among `count` to which a key leads from `place`, if it is a key that moves. */
export function placeAfter(event: KeyboardEvent, place: number | undefined, count: number) {
  const leap = Math.ceil(count / 10);
  const places: Record<string, number | undefined> = {
    ArrowLeft: (place ?? count) - 1,
    ArrowRight: (place ?? -1) + 1,
    PageUp: (place ?? count) - leap,
    PageDown: (place ?? -1) + leap,
    Home: 0,
    End: count - 1,
  };
  const next = places[event.key];
  if (next === undefined || event.altKey || event.metaKey) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(count - 1, next));
}

interface Props extends ComponentProps<"div"> {
  label: string;
  /** What the chart shows, in words. */
  summary: string;
  axes: Axes;
  area: Area;
  tip?: Tip;
  /** Drawn in the area's pixels. */
  children: ReactNode;
}

export function Plot({ label, summary, axes, area, tip, children, ...rest }: Props) {
  const id = useId();
  return (
    <div className={classes.plot} style={{ height: axes.height }}>
      <div role="img" aria-label={label} aria-describedby={id} tabIndex={0} {...rest}>
        <svg aria-hidden>
          <g transform={`translate(${area.left} ${area.top})`}>
            <Grid area={area} axes={axes} />
            {children}
          </g>
        </svg>
      </div>
      <p id={id} hidden>
        {summary}
      </p>
      <div aria-live="polite">{tip && <Tooltip tip={tip} area={area} />}</div>
    </div>
  );
}
