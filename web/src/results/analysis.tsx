import { CaseSensitive } from "lucide-react";
import type { Workload } from "../api/types";
import { ChartGrid } from "../charts/chart_panel";
import { Empty } from "../ui/empty";
import { Prose } from "../ui/prose";
import { Callout } from "../ui/status";
import { Extremes, Figures, leftOut, Percentiles } from "./figures";
import type { Results, Statistics } from "./reads";
import { Convergence, Distribution, Scatter } from "./result_charts";
import classes from "./results.module.css";
import { Correlations, SobolIndices } from "./sensitivity";

interface Props {
  workload: Workload;
  results: Results;
  statistics: Statistics;
}

/** All that the runs say of one result. */
export function Analysis({ workload, results, statistics }: Props) {
  if (statistics.count === 0) {
    const others = leftOut(statistics);
    return (
      <Empty icon={CaseSensitive} title="No numbers to describe">
        No completed run has given a number for {statistics.name}
        {others && `: ${others}`}.
      </Empty>
    );
  }
  return (
    <>
      <Figures statistics={statistics} />
      {results.notes.length > 0 && (
        <Callout>
          <ul className={classes.notes}>
            {results.notes.map((note) => (
              <li key={note}>
                <Prose text={note} />
              </li>
            ))}
          </ul>
        </Callout>
      )}
      <ChartGrid>
        <Distribution statistics={statistics} />
        <Scatter key={statistics.name} {...{ workload, results, statistics }} />
        <Convergence statistics={statistics} />
        <SobolIndices statistics={statistics} />
        <Correlations statistics={statistics} />
        <Percentiles statistics={statistics} />
        <Extremes workload={workload} statistics={statistics} />
      </ChartGrid>
    </>
  );
}
