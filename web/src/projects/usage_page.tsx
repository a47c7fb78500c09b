import { Button, NativeSelect } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { ChartNoAxesColumn } from "lucide-react";
import { maySubmit, useCaller } from "../api/caller";
import { api } from "../api/client";
import { targetOf } from "../api/passes";
import { useRead } from "../api/queries";
import { usePools, useProjects } from "../api/reads";
import type { Schema } from "../api/types";
import { BarChart } from "../charts/bar_chart";
import { count, plain } from "../charts/units";
import { formatNumber, millionthsOf } from "../format/quantities";
import { useUrlState } from "../shell/url_state";
import { CsvButton } from "../ui/csv_button";
import { DataTable, type Column } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { ChoicesField } from "../ui/fields";
import { Stat, Stats } from "../ui/figures";
import { Loaded } from "../ui/loaded";
import { Page, Section } from "../ui/page";
import { Callout } from "../ui/status";
import { FilterInput, Toolbar } from "../ui/toolbar";
import { ProjectLink } from "./links";
import { Money } from "./money";
import { formatMonth, monthOptions } from "./months";
import { useUsers } from "./reads";
import { barsOf, measures, sumOf, type Usage, type UsageKey } from "./usage_series";

const keyTitles = new Map<UsageKey, string>([
  ["month", "Month"],
  ["project", "Project"],
  ["user", "User"],
  ["pool", "Pool"],
]);

const noFilters = {
  since: undefined,
  until: undefined,
  project: undefined,
  user: undefined,
  pool: undefined,
};

function Filters({ groupBy, seesOthers }: { groupBy: UsageKey[]; seesOthers: boolean }) {
  const url = useUrlState();
  const projects = useProjects().data?.projects ?? [];
  const pools = usePools().data?.pools ?? [];
  const users = useUsers().data?.users.map(({ name }) => name);
  const month = (name: string, label: string, open: string) => (
    <NativeSelect
      label={label}
      value={url.get(name) ?? ""}
      data={[{ value: "", label: open }, ...monthOptions(url.get(name))]}
      onChange={({ currentTarget }) => url.set({ [name]: currentTarget.value })}
    />
  );
  const filter = (name: string, label: string, known: string[]) => (
    <FilterInput
      label={label}
      placeholder="All"
      w={130}
      value={url.get(name)}
      known={known}
      onChange={(value) => url.set({ [name]: value })}
    />
  );
  const regroup = (keys?: UsageKey[]) => keys && url.set({ groupBy: keys.join(",") });
  return (
    <Toolbar>
      {month("since", "From", "The beginning")}
      {month("until", "To", "This month")}
      {filter(
        "project",
        "Project",
        projects.map(({ name }) => name),
      )}
      {seesOthers && filter("user", "User", users ?? projects.flatMap(({ members }) => members))}
      {filter(
        "pool",
        "Pool",
        pools.map(({ name }) => name),
      )}
      <div style={{ minWidth: 220 }}>
        <ChoicesField
          label="Group by"
          choices={[...keyTitles]}
          bind={{ value: groupBy, set: regroup, field: "groupBy", refusal: null }}
        />
      </div>
    </Toolbar>
  );
}

function Report({ list: { usage, groupBy, total } }: { list: Schema<"UsageList"> }) {
  const url = useUrlState();
  const [measure, title] =
    measures.find(([name]) => name === url.get("measure")) ??
    measures.find(([name]) => sumOf(usage, name).value > 0) ??
    measures[0];
  const [key = "project", within] = groupBy;
  const heading = `${title} by ${groupBy.slice(0, 2).join(" and ")}`;
  const keyColumns = groupBy.map(
    (name): Column<Usage> => ({
      title: keyTitles.get(name) ?? name,
      sortBy: (row) => row[name] ?? "",
      cell: ({ [name]: value }) =>
        value && name === "project" ? (
          <ProjectLink name={value} />
        ) : value && name === "month" ? (
          formatMonth(value)
        ) : (
          value
        ),
    }),
  );
  const figureColumns = measures.map(
    ([name, label]): Column<Usage> => ({
      title: label,
      align: "right",
      sortBy: (row) => (name === "cost" ? millionthsOf(row.cost) : row[name]),
      cell: (row) => (name === "cost" ? <Money amount={row.cost} /> : sumOf([row], name).text),
    }),
  );
  return (
    <>
      {total > usage.length && (
        <Callout tone="wait">
          These are the first {formatNumber(usage.length)} of {formatNumber(total)} rows. Group by
          less, or download the CSV, which has them all.
        </Callout>
      )}
      <Stats>
        {measures.map(([name, label]) => (
          <Stat key={name} label={label} value={sumOf(usage, name).text} />
        ))}
      </Stats>
      <Section
        title={heading}
        actions={
          <NativeSelect
            aria-label="Measure"
            value={measure}
            data={measures.map(([value, label]) => ({ value, label }))}
            onChange={({ currentTarget }) => url.set({ measure: currentTarget.value })}
          />
        }
      >
        <BarChart
          label={heading}
          unit={measure === "attempts" ? count : plain}
          height={220}
          {...barsOf(usage, measure, key, within)}
        />
      </Section>
      <DataTable
        label="Usage"
        rows={usage}
        rowKey={(row) => groupBy.map((name) => row[name]).join("/")}
        pageSize={100}
        columns={[...keyColumns, ...figureColumns]}
      />
    </>
  );
}

function NoUsage({ isFiltered }: { isFiltered: boolean }) {
  const url = useUrlState();
  const canSubmit = maySubmit(useCaller()) && !isFiltered;
  return (
    <Empty
      icon={ChartNoAxesColumn}
      title={isFiltered ? "No usage matches" : "Nothing has been used yet"}
      command={canSubmit ? "drover run -- echo hello" : undefined}
      action={
        isFiltered ? (
          <Button variant="default" onClick={() => url.set(noFilters)}>
            Clear filters
          </Button>
        ) : (
          canSubmit && (
            <Button component={Link} to="/workloads/new">
              New workload
            </Button>
          )
        )
      }
    >
      An attempt's hours and cost are counted once it has ended.
    </Empty>
  );
}

export function UsagePage() {
  const url = useUrlState();
  const caller = useCaller();
  const seesOthers =
    caller.administrator || caller.roles.some(({ role }) => role === "administrator");
  const chosen = [...new Set(url.get("groupBy")?.split(","))].flatMap((name) =>
    [...keyTitles.keys()].filter((key) => key === name),
  );
  const groupBy: UsageKey[] =
    chosen.length > 0 ? chosen : ["project", seesOthers ? "user" : "month"];
  const filters = {
    since: url.get("since"),
    until: url.get("until"),
    project: url.get("project"),
    user: seesOthers ? url.get("user") : undefined,
    pool: url.get("pool"),
  };
  const query = { ...filters, groupBy: groupBy.join(",") };
  const usage = useRead(
    ["usage", query],
    (signal) =>
      api.GET("/api/v1/usage", { params: { query: { ...query, limit: 10_000 } }, signal }),
    { live: 15_000, keepPrevious: true },
  );
  const scope = seesOthers ? "Yours, and that of the projects that you administer" : "Your own";
  return (
    <Page
      title="Usage"
      note={!caller.administrator && scope}
      actions={<CsvButton target={targetOf("/api/v1/usage.csv", query)} fileName="usage.csv" />}
    >
      <div style={{ marginBottom: -20 }}>
        <Filters groupBy={groupBy} seesOthers={seesOthers} />
      </div>
      <Loaded query={usage}>
        {(list) =>
          list.total > 0 ? (
            <Report list={list} />
          ) : (
            <NoUsage isFiltered={Object.values(filters).some(Boolean)} />
          )
        }
      </Loaded>
    </Page>
  );
}
