import { Button, Text } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { explain, sentence } from "../api/errors";
import type { Schema } from "../api/types";
import { counted, formatMoney, formatNumber, millionthsOf } from "../format/quantities";
import { Facts } from "../ui/figures";
import { Prose } from "../ui/prose";
import { Callout, Status } from "../ui/status";
import { Time } from "../ui/time";
import classes from "./submit.module.css";

type Report = Schema<"WaitReport">;

function Start({ report }: { report: Report }) {
  const start = report.expectedStart ?? report.reservedStart;
  if (report.startsNow) return <Status tone="good">Starts now</Status>;
  return (
    <Status tone="wait" hollow>
      <span>
        Would wait
        {start && (
          <>
            , and start <Time at={start} />
          </>
        )}
      </span>
    </Status>
  );
}

function Holders({ holders }: { holders: Report["holders"] }) {
  const shown = holders.slice(0, 3);
  const more = holders.slice(3).reduce((sum, { runs }) => sum + runs, 0);
  return (
    <>
      {shown.map(({ id, name, runs }) => (
        <div key={id}>
          {id === null ? (
            `${counted(runs, "run")} of other projects`
          ) : (
            <Link to="/workloads/$id" params={{ id: String(id) }}>
              {name ?? id}
            </Link>
          )}
        </div>
      ))}
      {more > 0 && `and ${more} more`}
    </>
  );
}

function costs({ hourlyCost, maxCost, sweep }: Report): [string, string | null][] {
  if (hourlyCost === null) return [];
  if (millionthsOf(hourlyCost) === 0n) return [["Cost", "No charge"]];
  return [
    ["Cost", `${formatMoney(hourlyCost)} credits an hour${sweep ? " for each run" : ""}`],
    ["At most", maxCost ? `${formatMoney(maxCost)} credits` : "No bound without a time limit"],
  ];
}

interface Props {
  report: Report;
  /** Before its own. */
  facts?: [string, ReactNode][];
  /** Without it, suggestions give their flags. */
  onApply?: (patch: unknown) => void;
}

/** What a dry run has said. */
export function Outlook({ report, facts = [], onApply }: Props) {
  const { holders, preempts, sweep } = report;
  return (
    <>
      <div>
        <div className={classes.verdict}>
          <Start report={report} />
        </div>
        <Text c="dimmed" className={classes.sentence}>
          <Prose text={sentence(report.message)} />
        </Text>
      </div>
      <Facts
        items={[
          ...facts,
          ["Runs", sweep && formatNumber(sweep.runs)],
          ...costs(report),
          ["Queue", report.queue],
          ["Priority", `${report.priority}${report.preemptible ? ", preemptible" : ""}`],
          ["Policy", report.policy],
          ["Preempts", preempts.length > 0 && <Holders holders={preempts} />],
          ["Waits for", !report.startsNow && holders.length > 0 && <Holders holders={holders} />],
        ]}
      />
      {report.suggestions.length > 0 && (
        <ul className={classes.suggestions} aria-label="To start now">
          {report.suggestions.map(({ message, flags, patch, preemptions }) => (
            <li key={message}>
              <span>
                {message}
                {preemptions > 0 && `, preempting ${counted(preemptions, "run")},`} to start now
                {!onApply && (
                  <>
                    : <code>{flags}</code>
                  </>
                )}
              </span>
              {onApply && (
                <Button
                  variant="default"
                  aria-label={`Apply: ${message}`}
                  onClick={() => onApply(patch)}
                >
                  Apply
                </Button>
              )}
            </li>
          ))}
        </ul>
      )}
      <Warnings warnings={report.warnings} />
    </>
  );
}

export function Warnings({ warnings }: { warnings: string[] }) {
  return [...new Set(warnings)].map((warning) => (
    <Callout key={warning} tone="wait">
      <Prose text={warning.split("\n  hint: ").map(sentence).join(" ")} />
    </Callout>
  ));
}

/** `onShow` leads to the field or the line at fault. */
export function Refusal({ error, onShow }: { error: Error; onShow?: () => void }) {
  return (
    <div>
      <div className={classes.verdict}>
        <Status tone="bad">Cannot be created yet</Status>
        {onShow && (
          <Button variant="default" onClick={onShow}>
            Show where
          </Button>
        )}
      </div>
      <Text c="dimmed" className={classes.sentence}>
        <Prose text={explain(error)} />
      </Text>
    </div>
  );
}
