import { formatBytes, formatNumber } from "../format/quantities";

/** A multiple of a unit, such as MiB. It is used from the amount `from` on, or else from `size`. */
export interface Rung {
  size: number;
  suffix: string;
  from?: number;
}

export interface Unit {
  format: (value: number) => string;
  /** What an axis counts in, the smallest first. */
  rungs: readonly [Rung, ...Rung[]];
  /** Which numbers may be an axis' step. By default 1, 2 or 5 times a power of ten. */
  steps?: "whole" | "binary";
  /** An axis reaches at least this far. */
  top?: number;
}

/** A number of any size, to that many significant digits, though its whole part keeps all. */
export function formatFigure(value: number, digits = 6): string {
  const size = Math.abs(value);
  if (size === 0) return "0";
  const text =
    size < 1e-4 || size >= 1e12
      ? value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e")
      : formatNumber(value, Math.min(20, Math.max(0, digits - 1 - Math.floor(Math.log10(size)))));
  return text.replaceAll("-", "−");
}

export function rungFor(rungs: Unit["rungs"], amount: number): Rung {
  return rungs.findLast(({ size, from = size }) => Math.abs(amount) >= from) ?? rungs[0];
}

function ladder(...rungs: Unit["rungs"]): Unit {
  const format = (value: number) => {
    const { size, suffix } = rungFor(rungs, value || 1);
    return formatFigure(value / size, 3) + suffix;
  };
  return { format, rungs };
}

/** Its axis has bare numbers, since the chart's title says what they are. */
export function unitOf(suffix: string): Unit {
  return {
    format: (value) => formatFigure(value, 3) + suffix,
    rungs: [
      { size: 1, suffix: "" },
      { size: 1e3, suffix: "k", from: 1e4 },
      { size: 1e6, suffix: "M" },
      { size: 1e9, suffix: "G" },
    ],
  };
}

export function perSecond(unit: Unit): Unit {
  const rated = (rung: Rung) => ({ ...rung, suffix: `${rung.suffix}/s` });
  const [first, ...others] = unit.rungs;
  const format = (value: number) => `${unit.format(value)}/s`;
  return { ...unit, format, rungs: [rated(first), ...others.map(rated)] };
}

export const plain: Unit = { format: formatFigure, rungs: [{ size: 1, suffix: "" }] };
export const count: Unit = { ...unitOf(""), steps: "whole" };
export const watts = ladder({ size: 1, suffix: " W" }, { size: 1e3, suffix: " kW" });

/** From 0 to 100. */
export const percent: Unit = {
  format: (value) => `${formatNumber(value, value < 1 ? 2 : 1)}%`,
  rungs: [{ size: 1, suffix: "%" }],
  top: 100,
};

/** From 0 to 1, shown in percent. */
export const ratio: Unit = {
  format: (value) => percent.format(value * 100),
  rungs: [{ size: 0.01, suffix: "%" }],
  top: 1,
};

export const bytes: Unit = {
  format: formatBytes,
  rungs: [
    { size: 1, suffix: " B" },
    ...[..."KMGTP"].map((prefix, power) => ({ size: 1024 ** (power + 1), suffix: ` ${prefix}iB` })),
  ],
  steps: "binary",
};

export const seconds = ladder(
  { size: 1e-6, suffix: " µs" },
  { size: 1e-3, suffix: " ms" },
  { size: 1, suffix: " s" },
  { size: 60, suffix: " min", from: 180 },
  { size: 3600, suffix: " h", from: 3 * 3600 },
);

export const milliseconds = ladder({ size: 1, suffix: " ms" }, { size: 1e3, suffix: " s" });
