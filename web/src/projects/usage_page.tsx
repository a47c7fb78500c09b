import { Box, Button, NativeSelect } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { ChartNoAxesColumn } from "lucide-react";
import { maySubmit, useCaller } from "../api/caller";
import { api } from "../api/client";
import { targetOf } from "../api/passes";
import { useRead } from "../api/queries";
import { usePools, useProjects } from "../api/reads";
import { useUrlState } from "../shell/url_state";
import { CsvButton } from "../ui/csv_button";
import { Empty } from "../ui/empty";
import { ChoicesField } from "../ui/fields";
import { Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { FilterInput, Toolbar } from "../ui/toolbar";
import { monthOptions } from "./months";
import { useUsers } from "./reads";
import { keyTitles, UsageReport } from "./usage_report";
import type { UsageKey } from "./usage_series";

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
      <Box miw={220}>
        <ChoicesField
          label="Group by"
          choices={[...keyTitles]}
          bind={{ value: groupBy, set: regroup, field: "groupBy", refusal: null }}
        />
      </Box>
    </Toolbar>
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
      <Box mb={-20}>
        <Filters groupBy={groupBy} seesOthers={seesOthers} />
      </Box>
      <Loaded query={usage}>
        {(list) =>
          list.total > 0 ? (
            <UsageReport list={list} />
          ) : (
            <NoUsage isFiltered={Object.values(filters).some(Boolean)} />
          )
        }
      </Loaded>
    </Page>
  );
}
