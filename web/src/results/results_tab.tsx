import { Select } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { ChartScatter, Lock } from "lucide-react";
import { owns, useCaller } from "../api/caller";
import { workloadKey, type Workload } from "../api/types";
import type { TabProps } from "../details/tab_props";
import { hasEnded } from "../logs/owners_only";
import { useUrlState } from "../shell/url_state";
import { Empty } from "../ui/empty";
import { Facts } from "../ui/figures";
import { Loaded } from "../ui/loaded";
import { Section } from "../ui/page";
import { Analysis } from "./analysis";
import { Progress } from "./progress";
import { useAnalysis, useRuns, valueIn, type Results } from "./reads";
import classes from "./results.module.css";
import { RunsTable } from "./runs_table";

interface Props {
  workload: Workload;
  /** The first page of its runs. */
  first: Results;
}

function NothingReported() {
  return (
    <Empty icon={ChartScatter} title="No results" command={`printf 'stress\\t%s\\n' 104.2`}>
      A run reports a result by printing its name, a tab and its value.
    </Empty>
  );
}

function Sweep({ workload, first }: Props) {
  const url = useUrlState();
  const { read, names, statistics, result } = useAnalysis(workload, first, url.get("result"));
  const hasCompleted = first.counts.completed > 0;
  return (
    <>
      <Progress workload={workload} design={first} />
      <Section
        title="Statistics"
        actions={
          hasCompleted &&
          names.length > 0 && (
            <Select
              label="Result"
              className={classes.choice}
              data={names}
              value={result ?? null}
              searchable={names.length > 10}
              allowDeselect={false}
              checkIconPosition="right"
              onChange={(name) => url.set({ result: name ?? undefined }, { replace: true })}
            />
          )
        }
      >
        <div className={`${classes.analysis} ${classes.waits}`} aria-busy={read.isPlaceholderData}>
          {hasCompleted ? (
            <Loaded query={read}>
              {(results) =>
                statistics ? (
                  <Analysis {...{ workload, results, statistics }} />
                ) : (
                  <NothingReported />
                )
              }
            </Loaded>
          ) : (
            <Empty icon={ChartScatter} title="No run has completed">
              {hasEnded(workload.phase)
                ? "Open a run below to see why."
                : "Figures and charts appear with the first one, and grow with the rest."}
            </Empty>
          )}
        </div>
      </Section>
      <RunsTable workload={workload} parameters={first.parameters} results={names} />
    </>
  );
}

function OneRun({ workload, first: { parameters, results, runs } }: Props) {
  const itemsOf = (names: string[], values: unknown) =>
    names.map((name) => [name, valueIn(values, name)] as const);
  return (
    <>
      <Section
        title="Parameters"
        actions={
          <Link to={`/workloads/${workload.id}`} search={{ tab: "results" }}>
            Results of all runs
          </Link>
        }
      >
        <Facts items={itemsOf(parameters, runs[0]?.parameters)} />
      </Section>
      <Section title="Results">
        {results.length > 0 ? (
          <Facts items={itemsOf(results, runs[0]?.results)} />
        ) : (
          <NothingReported />
        )}
      </Section>
    </>
  );
}

function Sheet({ workload }: TabProps) {
  const Content = workload.index === null ? Sweep : OneRun;
  return (
    <Loaded query={useRuns(workload)}>
      {(first) => (
        <div className={classes.tab}>
          <Content workload={workload} first={first} />
        </div>
      )}
    </Loaded>
  );
}

export function ResultsTab({ workload }: TabProps) {
  if (owns(useCaller(), workload)) return <Sheet key={workloadKey(workload)} workload={workload} />;
  return (
    <Empty icon={Lock} title="Not allowed">
      Only {workload.user} and administrators may see its results.
    </Empty>
  );
}
