import type { ReactNode } from "react";
import type { Schema } from "../api/types";
import { ChartPanel, NotAvailable } from "../charts/chart_panel";
import { formatFigure } from "../charts/units";
import { counted } from "../format/quantities";
import type { Statistics } from "./reads";
import classes from "./sensitivity.module.css";

type Estimate = Schema<"Estimate">;

interface BarProps {
  estimate: Estimate;
  /** The value at the left end. That at the right is 1. */
  least: number;
  color?: string;
}

function Bar({ estimate: { value, low, high }, least, color = "var(--series-1)" }: BarProps) {
  const at = (amount: number) =>
    (100 * (Math.max(least, Math.min(1, amount)) - least)) / (1 - least);
  const span = (from: number, to: number) => ({
    left: `${at(from)}%`,
    width: `${at(to) - at(from)}%`,
  });
  return (
    <div className={classes.track} aria-hidden>
      <div style={{ ...span(Math.min(0, value), Math.max(0, value)), background: color }} />
      <div className={classes.zero} style={{ left: `${at(0)}%` }} />
      {low !== null && high !== null && <div className={classes.reach} style={span(low, high)} />}
    </div>
  );
}

const fixed = (value: number, decimals: number) => value.toFixed(decimals).replace("-", "−");

function Table({ heads, children }: { heads: string[]; children: ReactNode }) {
  return (
    <table className={classes.table}>
      <thead>
        <tr>
          {heads.map((head) => (
            <th key={head} scope="col">
              {head}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

export function Correlations({ statistics }: { statistics: Statistics }) {
  const { influences, chanceCorrelation, correlatedRuns, sampleSize } = statistics;
  const isKnown = influences.some(
    (each) => (each.rankCorrelation ?? each.correlationRatio) !== null,
  );
  const hasTexts = influences.some(({ correlationRatio }) => correlationRatio !== null);
  const remarkOn = ({ rankCorrelation, categories }: Schema<"Influence">) => {
    if (rankCorrelation !== null) {
      return Math.abs(rankCorrelation) < (chanceCorrelation ?? 0) && "May be chance";
    }
    return categories.map(({ value, mean }) => (
      <span key={value} className={classes.mean}>
        <span>Mean with {value}</span> {formatFigure(mean)}
      </span>
    ));
  };
  return (
    <ChartPanel
      title="Sensitivity"
      note={correlatedRuns < sampleSize && `from ${counted(correlatedRuns, "run")}`}
      caption={
        isKnown &&
        "A rank correlation sees only an effect that rises or falls throughout." +
          (hasTexts ? " That of a parameter with texts has no sign." : "")
      }
    >
      {isKnown ? (
        <Table heads={["Parameter", "Rank correlation"]}>
          {influences.map((influence) => {
            const { parameter, rankCorrelation } = influence;
            const value = rankCorrelation ?? influence.correlationRatio;
            const color = rankCorrelation === null ? "var(--series-2)" : undefined;
            return (
              <tr key={parameter}>
                <th scope="row">{parameter}</th>
                <td>
                  {value !== null && (
                    <div className={classes.figure}>
                      <Bar estimate={{ value, low: null, high: null }} least={-1} color={color} />
                      <span>{(Number(rankCorrelation) > 0 ? "+" : "") + fixed(value, 2)}</span>
                    </div>
                  )}
                  <small>
                    {value === null ? "Not available: too few values" : remarkOn(influence)}
                  </small>
                </td>
              </tr>
            );
          })}
        </Table>
      ) : (
        <NotAvailable>It takes three runs, with values and results that vary.</NotAvailable>
      )}
    </ChartPanel>
  );
}

function Index({ estimate, color }: { estimate: Estimate | null; color?: string }) {
  if (!estimate) return <small>It does not vary</small>;
  return (
    <>
      <div className={classes.figure}>
        <Bar estimate={estimate} least={0} color={color} />
        <span>{fixed(estimate.value, 3)}</span>
      </div>
      {estimate.low !== null && estimate.high !== null && (
        <small>
          95%: {fixed(estimate.low, 3)} to {fixed(estimate.high, 3)}
        </small>
      )}
    </>
  );
}

export function SobolIndices({ statistics: { influences, groups } }: { statistics: Statistics }) {
  if (!groups) return null;
  const isKnown = influences.some(({ totalOrder }) => totalOrder);
  return (
    <ChartPanel
      title="Sobol indices"
      note={`from ${counted(groups.complete, "whole sample")}`}
      caption={
        isKnown &&
        "Shares of the variance: what a parameter explains alone, and in total with its interactions."
      }
    >
      {isKnown ? (
        <Table heads={["Parameter", "First order", "Total"]}>
          {influences.map(({ parameter, firstOrder, totalOrder }) => (
            <tr key={parameter}>
              <th scope="row">{parameter}</th>
              <td>
                <Index estimate={firstOrder} />
              </td>
              <td>
                <Index estimate={totalOrder} color="var(--series-2)" />
              </td>
            </tr>
          ))}
        </Table>
      ) : (
        <NotAvailable>It takes two whole samples, with results that vary.</NotAvailable>
      )}
    </ChartPanel>
  );
}
