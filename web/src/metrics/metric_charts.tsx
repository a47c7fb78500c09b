import { ChartLine } from "lucide-react";
import { useMemo, useState } from "react";
import { ChartGrid, ChartPanel, NotAvailable } from "../charts/chart_panel";
import { Histogram } from "../charts/histogram";
import { LineChart } from "../charts/line_chart";
import { seconds } from "../charts/units";
import { counted } from "../format/quantities";
import { Empty } from "../ui/empty";
import { Prose } from "../ui/prose";
import classes from "./metrics.module.css";
import { binsOf, gpuColors, linesOf, timesOf, unitsByName } from "./readings";
import type { Chart, Report } from "./readings";

/** The titles of charts, by the reason why they are not available. */
function byReason(charts: readonly Chart[]): [string, string[]][] {
  const reasons = new Set(charts.map(({ reason }) => reason));
  return [...reasons].map((reason) => [
    reason ?? "",
    charts.filter((chart) => chart.reason === reason).map(({ title }) => title),
  ]);
}

/** The ids of all that have been available. One keeps its place when a zoom leaves it empty. */
function usePlaced(charts: readonly Chart[]): readonly string[] {
  const [placed, setPlaced] = useState<readonly string[]>([]);
  const fresh = charts.filter(({ id, available }) => available && !placed.includes(id));
  if (fresh.length > 0) setPlaced([...placed, ...fresh.map(({ id }) => id)]);
  return placed;
}

interface Props {
  report: Report;
  onZoom: (from: number, to: number) => void;
}

export function MetricCharts({ report, onZoom }: Props) {
  const cursor = useState<number>();
  const placed = usePlaced(report.charts);
  const times = useMemo(() => timesOf(report), [report]);
  const charts = useMemo(() => {
    const colors = gpuColors(report.measurements);
    return report.charts.map((chart) => {
      const own = report.measurements.filter((each) => each.chart === chart.id);
      return chart.kind === "histogram"
        ? { ...chart, bins: binsOf(own), lines: [] }
        : { ...chart, bins: undefined, lines: linesOf(own, times, colors) };
    });
  }, [report, times]);
  const drawn = charts.filter(({ id }) => placed.includes(id));
  const absent = byReason(charts.filter(({ id }) => !placed.includes(id)));

  if (drawn.length === 0) {
    return (
      <Empty icon={ChartLine} title="Not available">
        <Prose text={absent.map(([reason]) => reason).join(" ")} />
      </Empty>
    );
  }
  return (
    <>
      <ChartGrid>
        {drawn.map(({ id, title, available, reason, bins, lines, ...chart }) => {
          const [unit, words] = unitsByName[chart.unit];
          const total = bins?.counts.reduce((sum, each) => sum + each, 0) ?? 0;
          const remark = reason && <Prose text={reason} />;
          return (
            <ChartPanel
              key={id}
              title={title}
              note={available && (bins ? counted(Math.round(total), "request") : words)}
              caption={available && remark}
            >
              {!available ? (
                <NotAvailable>{remark}</NotAvailable>
              ) : bins ? (
                <Histogram label={title} noun="Requests" unit={seconds} uneven {...bins} />
              ) : (
                <LineChart
                  label={title}
                  stepsFrom={Date.parse(report.start)}
                  xs={times}
                  {...{ unit, lines, cursor, onZoom }}
                />
              )}
            </ChartPanel>
          );
        })}
      </ChartGrid>
      {absent.length > 0 && (
        <section className={classes.absent} aria-label="Not available">
          <h3>Not available</h3>
          {absent.map(([reason, titles]) => (
            <p key={reason}>
              <span>{titles.join(", ")}:</span> <Prose text={reason} />
            </p>
          ))}
        </section>
      )}
    </>
  );
}
