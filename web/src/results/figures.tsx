import { Link } from "@tanstack/react-router";
import type { Schema, Workload } from "../api/types";
import { ChartPanel } from "../charts/chart_panel";
import { formatFigure } from "../charts/units";
import { formatNumber } from "../format/quantities";
import { Stat, Stats } from "../ui/figures";
import { runPath, type Statistics } from "./reads";
import classes from "./results.module.css";

function figure(value: number | null | undefined) {
  return value == null ? (
    <span className={classes.absent}>Not available</span>
  ) : (
    formatFigure(value)
  );
}

/** "3 missing, 1 not finite": the completed runs that gave no number. */
export function leftOut({ missing, nonNumeric, nonFinite }: Statistics): string {
  return Object.entries({ missing, "with text": nonNumeric, "not finite": nonFinite })
    .filter(([, count]) => count > 0)
    .map(([cause, count]) => `${formatNumber(count)} ${cause}`)
    .join(", ");
}

export function Figures({ statistics }: { statistics: Statistics }) {
  const { mean, stddev, variance, percentiles, count, sampleSize, nominal } = statistics;
  const lacking = sampleSize < 2 ? "it takes two runs" : "the runs all agree";
  const interval =
    mean?.low != null && mean.high !== null
      ? `95%: ${formatFigure(mean.low)} to ${formatFigure(mean.high)}`
      : `No interval: ${lacking}`;
  const others = leftOut(statistics);
  return (
    <Stats>
      <Stat label="Mean" value={figure(mean?.value)} note={interval} />
      <Stat
        label="Standard deviation"
        value={figure(stddev)}
        note={
          variance === null
            ? sampleSize < 2 && "It takes two runs"
            : `Variance ${formatFigure(variance)}`
        }
      />
      <Stat
        label="Median"
        value={figure(percentiles.find(({ percent }) => percent === 50)?.value)}
        note={nominal !== null && `The nominal run gave ${formatFigure(nominal)}`}
      />
      <Stat
        label="Runs with a number"
        value={formatNumber(count)}
        note={others && `Left out: ${others}`}
      />
    </Stats>
  );
}

export function Percentiles({ statistics }: { statistics: Statistics }) {
  const { min, max, percentiles } = statistics;
  const all = [
    ["Min", min] as const,
    ...percentiles.map(({ percent, value }) => [`p${percent}`, value] as const),
    ["Max", max] as const,
  ];
  return (
    <ChartPanel title="Percentiles">
      <dl className={classes.percentiles}>
        {all.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{figure(value)}</dd>
          </div>
        ))}
      </dl>
    </ChartPanel>
  );
}

export function Extremes({ workload, statistics }: { workload: Workload; statistics: Statistics }) {
  const list = (title: string, runs: Schema<"RankedRun">[]) => (
    <div>
      <div className={classes.dim}>{title}</div>
      <ol aria-label={title}>
        {runs.map(({ index, value }) => (
          <li key={index}>
            <Link to={runPath(workload, index)}>Run {index}</Link> {formatFigure(value)}
          </li>
        ))}
      </ol>
    </div>
  );
  return (
    <ChartPanel title="Best runs">
      <div className={classes.extremes}>
        {list("Lowest", statistics.lowest)}
        {list("Highest", statistics.highest)}
      </div>
    </ChartPanel>
  );
}
