import { Select } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import type { Workload } from "../api/types";
import { ChartPanel, NotAvailable } from "../charts/chart_panel";
import { Histogram } from "../charts/histogram";
import { LineChart, type Along } from "../charts/line_chart";
import { logScale } from "../charts/scales";
import { ScatterChart } from "../charts/scatter_chart";
import { count, plain } from "../charts/units";
import { counted, formatNumber } from "../format/quantities";
import { useUrlState } from "../shell/url_state";
import { runPath, valueIn, type Results, type Statistics } from "./reads";
import classes from "./results.module.css";

const height = 220;

export function Distribution({ statistics }: { statistics: Statistics }) {
  const { name, histogram, mean, min, max } = statistics;
  const edgeAt = (share: number) => (min ?? 0) * (1 - share) + (max ?? 0) * share;
  return (
    <ChartPanel title="Distribution">
      {mean ? (
        <Histogram
          label={`Distribution of ${name}`}
          noun="Runs"
          counts={histogram}
          edges={[...histogram, 0].map((_, place) => edgeAt(place / histogram.length))}
          unit={plain}
          xTitle={name}
          marker={{ name: "Mean", value: mean.value }}
          height={height}
        />
      ) : (
        <NotAvailable>None of the runs that count has given a number.</NotAvailable>
      )}
    </ChartPanel>
  );
}

/** Spreads a category's points sideways, the same way each time. */
function offsetOf(index: number): number {
  return (((index * 0.618034) % 1) - 0.5) * 0.4;
}

interface ScatterProps {
  workload: Workload;
  results: Results;
  statistics: Statistics;
}

export function Scatter({ workload, results, statistics }: ScatterProps) {
  const url = useUrlState();
  const navigate = useNavigate();
  const { name, influences } = statistics;
  // While a sweep runs, the strongest parameter may change, and the chart should not.
  const [strongest] = useState(influences[0]?.parameter);
  const input = results.parameters.find((each) => each === url.get("input")) ?? strongest;
  if (input === undefined) return null;

  const runs = results.runs.flatMap((run) => {
    const [x, y] = [valueIn(run.parameters, input), valueIn(run.results, name)];
    return run.index > 0 && x !== undefined && typeof y === "number" ? [{ ...run, x, y }] : [];
  });
  const categories = runs.some(({ x }) => typeof x === "string")
    ? [...new Set(runs.map(({ x }) => String(x)))].sort(
        new Intl.Collator("en", { numeric: true }).compare,
      )
    : undefined;
  const points = runs.map(({ index, x, y }) => ({
    index,
    name: `Run ${index}`,
    x: categories ? categories.indexOf(String(x)) + offsetOf(index) : Number(x),
    y,
  }));
  return (
    <ChartPanel
      title="Scatter"
      note={
        points.length < statistics.count &&
        `${formatNumber(points.length)} of ${counted(statistics.count, "run")}`
      }
      actions={
        <Select
          label="Parameter"
          className={classes.choice}
          data={results.parameters}
          value={input}
          allowDeselect={false}
          checkIconPosition="right"
          onChange={(chosen) => url.set({ input: chosen ?? undefined }, { replace: true })}
        />
      }
    >
      <ScatterChart
        label={`${name} against ${input}`}
        x={{ title: input, categories }}
        y={{ title: name }}
        points={points}
        height={height}
        onPick={({ index }) => void navigate({ to: runPath(workload, index) })}
      />
    </ChartPanel>
  );
}

const overRuns: Along = {
  title: "Runs",
  scale: (min, max, length) => logScale(min, max, count, Math.max(2, Math.floor(length / 44))),
  format: (runs) => counted(runs, "run"),
};

export function Convergence({ statistics }: { statistics: Statistics }) {
  const { name, convergence, sampleSize } = statistics;
  // The intervals of the first few runs would dwarf the rest.
  const points = convergence.filter(({ runs }) => runs >= Math.min(10, sampleSize / 3));
  const band = {
    name: "95% interval",
    low: points.map(({ mean }) => (mean.high === null ? null : mean.low)),
    high: points.map(({ mean }) => (mean.low === null ? null : mean.high)),
  };
  return (
    <ChartPanel title="Convergence" note="the mean and its 95% interval">
      {sampleSize < 2 ? (
        <NotAvailable>It takes two runs.</NotAvailable>
      ) : (
        <LineChart
          label={`Convergence of ${name}`}
          unit={plain}
          xs={points.map(({ runs }) => runs)}
          lines={[{ name: "Mean", values: points.map(({ mean }) => mean.value), band }]}
          along={overRuns}
          height={height}
          legend={false}
          tight
        />
      )}
    </ChartPanel>
  );
}
