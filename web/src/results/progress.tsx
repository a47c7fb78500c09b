import type { Schema, Workload } from "../api/types";
import { formatFigure } from "../charts/units";
import { counted, formatNumber } from "../format/quantities";
import { Callout, Status, toneColor, type Tone } from "../ui/status";
import { Time } from "../ui/time";
import type { Results } from "./reads";
import classes from "./results.module.css";

const methods: Record<Results["method"], string> = {
  "monte-carlo": "Monte Carlo",
  "latin-hypercube": "Latin hypercube",
  sobol: "Sobol sequence",
  saltelli: "Saltelli",
  grid: "Grid",
  table: "Table",
};

function StopRule({ result, runs, halfWidth, target, isMet }: Schema<"PrecisionReport">) {
  const within = (reach: number) => `±${formatFigure(reach, 3)}`;
  return (
    <Callout tone={isMet ? "good" : "plain"}>
      The stop rule is {isMet ? "met" : "not met"}.{" "}
      {halfWidth === null || target === null
        ? `Too few runs have reported ${result} to give its mean an interval.`
        : `After ${counted(runs, "run")} the mean of ${result} is known to ${within(halfWidth)}, and the rule asks for ${within(target)}.`}
      {!isMet &&
        halfWidth !== null &&
        halfWidth <= (target ?? -1) &&
        " It also needs more runs, with values that differ."}
    </Callout>
  );
}

/** How many runs are in each phase, and where the stop rule stands. */
export function Progress({ workload, design }: { workload: Workload; design: Results }) {
  const { total, completed, failed, running, stopped, pending } = workload.runs ?? design.counts;
  const { notNeeded = 0, expectedEnd, precision } = workload.sweep ?? {};
  const all: [string, number, Tone][] = [
    ["completed", completed, "good"],
    ["failed", failed, "bad"],
    ["running", running, "busy"],
    ["stopped", stopped - notNeeded, "plain"],
    ["not needed", notNeeded, "plain"],
    ["pending", pending, "wait"],
  ];
  const parts = all.filter(([, count]) => count > 0);
  const fill = (name: string, tone: Tone) =>
    name === "pending" || name === "not needed" ? "var(--line)" : toneColor(tone);
  return (
    <section className={classes.progress} aria-label="Progress">
      <div className={classes.counts}>
        {parts.map(([name, count, tone]) => (
          <Status key={name} tone={tone} hollow={name === "pending"}>
            {formatNumber(count)} {name}
          </Status>
        ))}
        <span className={classes.design}>
          {methods[design.method]}, {counted(total, "run")}
          {design.seed !== null && `, seed ${design.seed}`}
          {expectedEnd && (
            <>
              , ends <Time at={expectedEnd} />
            </>
          )}
        </span>
      </div>
      <div className={classes.bar} aria-hidden>
        {parts.map(([name, count, tone]) => (
          <div key={name} style={{ flexGrow: count, background: fill(name, tone) }} />
        ))}
      </div>
      {precision && <StopRule {...precision} />}
    </section>
  );
}
