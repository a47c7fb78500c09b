import { Select } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { SearchX } from "lucide-react";
import { targetOf } from "../api/passes";
import type { Workload } from "../api/types";
import { formatFigure } from "../charts/units";
import { formatDuration } from "../format/time";
import { useUrlState } from "../shell/url_state";
import { CsvButton } from "../ui/csv_button";
import { DataTable, type Column, type Sort } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Section } from "../ui/page";
import { pageIn, Pager } from "../ui/pager";
import { PhaseStatus } from "../ui/status";
import { reasonText } from "../workloads/reasons";
import { pageSize, runPath, useRuns, valueIn, type Run } from "./reads";
import classes from "./results.module.css";

const phases = ["Completed", "Failed", "Running", "Pending", "Stopped"];
const all = "All";

/** With its name in the API's `sortBy`. */
type RunColumn = Column<Run> & { name: string };

function Outcome({ phase, reason, exitCode }: Run) {
  const why =
    reason === "NonZeroExit" && exitCode !== null
      ? `Exit code ${exitCode}`
      : reason && reasonText(reason);
  return (
    <span className={classes.outcome}>
      <PhaseStatus phase={phase} />{" "}
      {why && phase !== "Pending" && <span className={classes.dim}>{why}</span>}
    </span>
  );
}

function columnsOf(workload: Workload, names: Names, runs: readonly Run[]): RunColumn[] {
  const columns: RunColumn[] = [
    {
      name: "run",
      title: "Run",
      cell: ({ index }) => <Link to={runPath(workload, index)}>{index || "Nominal"}</Link>,
    },
    { name: "phase", title: "Status", cell: (run) => <Outcome {...run} /> },
    {
      name: "runSeconds",
      title: "Time",
      align: "right",
      cell: ({ runSeconds }) => (runSeconds === null ? null : formatDuration(runSeconds)),
    },
  ];
  for (const kind of ["parameter", "result"] as const) {
    for (const own of names[`${kind}s`]) {
      const valueOf = (run: Run) => valueIn(run[`${kind}s`], own);
      const name = `${kind}.${own}`;
      columns.push({
        name,
        title: columns.some(({ title }) => title === own) ? name : own,
        align: runs.some((run) => typeof valueOf(run) === "number") ? "right" : undefined,
        cell: (run) => {
          const value = valueOf(run);
          if (typeof value !== "number") return value;
          return <span title={String(value)}>{formatFigure(value)}</span>;
        },
      });
    }
  }
  return columns;
}

interface Names {
  parameters: readonly string[];
  results: readonly string[];
}

export function RunsTable({ workload, ...names }: Names & { workload: Workload }) {
  const url = useUrlState();
  const phase = phases.find((each) => each === url.get("runPhase"));
  const page = pageIn(url.get("runPage"));
  const spelt = url.get("runSort") ?? "run";
  const falls = spelt.startsWith("-");
  const sorted = columnsOf(workload, names, []).find(({ name }) => name === spelt.slice(+falls));
  const order = {
    phase,
    sortBy: sorted?.name === "run" ? undefined : sorted?.name,
    sortOrder: falls ? ("desc" as const) : undefined,
  };
  const read = useRuns(workload, { ...order, offset: (page - 1) * pageSize });
  const set = (changes: Record<string, string | undefined>) =>
    url.set({ runPage: undefined, ...changes }, { replace: true });

  return (
    <Section
      title="Runs"
      actions={
        <>
          <Select
            aria-label="Status of runs"
            w={130}
            data={[{ value: all, label: "All runs" }, ...phases]}
            value={phase ?? all}
            allowDeselect={false}
            checkIconPosition="right"
            onChange={(chosen) => set({ runPhase: phases.find((each) => each === chosen) })}
          />
          <CsvButton
            target={targetOf(`/api/v1/workloads/${workload.id}/results.csv`, order)}
            fileName={`${workload.name}-results.csv`}
          />
        </>
      }
    >
      <Loaded query={read}>
        {({ runs, results, total }) => {
          const known = { ...names, results: [...new Set([...names.results, ...results])] };
          const columns = columnsOf(workload, known, runs);
          const sortBy = ({ title, sign }: Sort) => {
            const name = columns.find((column) => column.title === title)?.name ?? "run";
            set({ runSort: sign < 0 ? `-${name}` : name });
          };
          return (
            <div className={classes.waits} aria-busy={read.isPlaceholderData}>
              <DataTable
                label="Runs"
                columns={columns}
                rows={runs}
                rowKey={({ index }) => index}
                sorting={[{ title: sorted?.title ?? "Run", sign: falls ? -1 : 1 }, sortBy]}
                empty={<Empty icon={SearchX} title="No such runs" />}
              />
              <Pager
                page={page}
                size={pageSize}
                total={total}
                onChange={(next) => set({ runPage: String(next) })}
              />
            </div>
          );
        }}
      </Loaded>
    </Section>
  );
}
