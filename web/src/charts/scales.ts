import { formatClock, formatDate } from "../format/time";
import { formatFigure, rungFor, type Unit } from "./units";

export interface Tick {
  value: number;
  text: string;
}

export interface Scale {
  ticks: Tick[];
  /** How far along the axis a value lies, from 0 to 1. */
  share: (value: number) => number;
}

export function evenScale(min: number, max: number, ticks: Tick[]): Scale {
  // Halved, since the difference of two finite numbers may not be finite.
  return { ticks, share: (value) => (value / 2 - min / 2) / (max / 2 - min / 2 || 1) };
}

/** The least and the greatest; zeros if there are none. */
export function extentOf(values: readonly (number | null)[]): [number, number] {
  let [min, max] = [Infinity, -Infinity];
  for (const value of values) {
    if (value !== null) [min, max] = [Math.min(min, value), Math.max(max, value)];
  }
  return min > max ? [0, 0] : [min, max];
}

function roundStep(least: number, unit: Unit): number {
  if (unit.steps === "binary") return 2 ** Math.ceil(Math.log2(least));
  const power = 10 ** Math.floor(Math.log10(least));
  const factors = unit.top ? [1, 2, 2.5, 5] : [1, 2, 5];
  return power * (factors.find((factor) => factor * power >= least * 0.999) ?? 10);
}

/** From one round tick to another, in about `parts` steps or fewer. */
export function linearScale(min: number, max: number, unit: Unit, parts: number): Scale {
  max = Math.max(max, unit.top ?? max);
  if (max - min <= Math.abs(max) * 1e-13) {
    const margin = Math.abs(max) / 10;
    [min, max] = margin > 0 ? [min - margin, max + margin] : [0, 1];
  }
  const { size, suffix } = rungFor(unit.rungs, Math.max(-min, max));
  const least = (max / parts - min / parts) / size;
  const step = roundStep(Math.max(least, unit.steps ? 1 / size : 1e-300), unit);
  const first = Math.floor(min / size / step + 1e-9);
  const last = Math.max(first + 1, Math.ceil(max / size / step - 1e-9));
  const digits = Math.min(15, 3 + Math.ceil(Math.log10(Math.max(-first, last))));
  const ticks = Array.from({ length: last - first + 1 }, (_, place) => {
    const amount = (first + place) * step;
    return { value: amount * size, text: amount ? formatFigure(amount, digits) + suffix : "0" };
  }).filter(({ value }) => Number.isFinite(value));
  const [low, high] = extentOf([min, max, ...ticks.map(({ value }) => value)]);
  return evenScale(low, high, ticks);
}

/** Of positive values, from exactly `min` to `max`. */
export function logScale(min: number, max: number, unit: Unit, parts: number): Scale {
  const [low, high] = [Math.log10(min), Math.log10(max)];
  const share = (value: number) => (high > low ? (Math.log10(value) - low) / (high - low) : 0.5);
  const within = ({ value }: Tick) => value >= min && value <= max;
  if (high - low < 1) {
    return { share, ticks: linearScale(min, max, unit, Math.min(parts, 6)).ticks.filter(within) };
  }
  const factors = (high - low) * 3 <= parts ? [1, 2, 5] : [1];
  const stride = Math.ceil((high - low) / parts);
  const ticks: Tick[] = [];
  for (let power = Math.floor(low); power <= high + 1; power += stride) {
    for (const factor of factors) {
      const value = Number(`${factor}e${power}`);
      const { size, suffix } = rungFor(unit.rungs, value);
      ticks.push({ value, text: formatFigure(value / size, 3) + suffix });
    }
  }
  return { share, ticks: ticks.filter(within) };
}

const [minute, hour, day] = [60, 3600, 86_400];
const timeSteps = [
  ...[1, 2, 5, 10, 15, 30].flatMap((amount) => [amount, amount * minute]),
  ...[1, 2, 3, 6, 12].map((amount) => amount * hour),
  ...[1, 2, 7, 14, 28, 91, 182].map((amount) => amount * day),
].sort((one, other) => one - other);

const dayFormat = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric" });

/** "Dec 30", in the browser's zone. */
export function formatDay(time: number): string {
  return dayFormat.format(time);
}

/** Of times in milliseconds. Its ticks are round on the browser's clock. */
export function timeScale(start: number, end: number, parts: number): Scale {
  const least = (end - start) / 1000 / parts;
  const step = timeSteps.find((each) => each >= least) ?? Math.ceil(least / day) * day;
  const offsetAt = (time: number) => new Date(time).getTimezoneOffset() * 60_000;
  const ticks: Tick[] = [];
  const first = Math.floor((start - offsetAt(start)) / 1000 / step);
  for (let place = first; place <= first + parts + 2; place++) {
    const onClock = place * step * 1000;
    // Short steps keep their length when the clocks change, and long ones their hour.
    const value = onClock + offsetAt(step > hour ? onClock + offsetAt(onClock) : start);
    if (value < start || value > end) continue;
    const clock = formatClock(value);
    const date = step > 28 * day ? formatDate(value) : formatDay(value);
    const isDate = step >= day || clock === "00:00:00";
    ticks.push({ value, text: isDate ? date : clock.slice(0, step < minute ? 8 : 5) });
  }
  return evenScale(start, end, ticks);
}

/** A character's width in an axis' or a point's label, in pixels. */
export const letterWidth = 6.4;

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** Names at 0, 1, 2 and so on, with `margin` beyond either end. As many are shown as fit `width`. */
export function namedScale(names: readonly string[], width: number, margin = 0.5): Scale {
  const room = width / Math.max(1, names.length - 1 + 2 * margin);
  const fits = Math.floor(room / letterWidth) - 1;
  const staysDistinct = new Set(names.map((name) => shortened(name, fits))).size === names.length;
  const most = Math.max(staysDistinct ? 7 : 10, fits);
  const ticks = names.map((name, value) => ({ value, text: shortened(name, most) }));
  const longest = extentOf(ticks.map(({ text }) => text.length))[1];
  const stride = Math.ceil(((longest + 1) * letterWidth) / room);
  const shown = ticks.filter(({ value }) => value % stride === 0);
  return evenScale(-margin, names.length - 1 + margin, shown);
}
