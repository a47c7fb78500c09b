import { Button, Group, NativeSelect, Text } from "@mantine/core";
import { Layers, RotateCcw } from "lucide-react";
import { useState } from "react";
import { controls, owns, useCaller } from "../api/caller";
import { api } from "../api/client";
import { useChange, useRead } from "../api/queries";
import type { Phase, Schema, Workload } from "../api/types";
import { counted, formatMoney, formatNumber, millionthsOf } from "../format/quantities";
import { formatDuration } from "../format/time";
import { useUrlState } from "../shell/url_state";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Pager } from "../ui/pager";
import { PhaseStatus, phaseTones, toneColor } from "../ui/status";
import { Time, useNow } from "../ui/time";
import { reasonText } from "../workloads/reasons";
import classes from "./details.module.css";
import bars from "./events.module.css";
import { TabBody, Toolbar } from "./tab_body";
import { TabLink } from "./tab_link";
import type { TabProps } from "./tab_props";

type Counts = Schema<"RunCounts">;
type Run = Schema<"RunReport">;

const pageSize = 50;

const tallies = [
  ["Completed", "completed"],
  ["Failed", "failed"],
  ["Stopped", "stopped"],
  ["Running", "running"],
  ["Pending", "pending"],
] as const;

const filters: Phase[] = [...tallies.map(([phase]) => phase), "Initializing", "Debugging"];

function Progress({ workload, counts }: { workload: Workload; counts: Counts }) {
  const { serving, sweep } = workload;
  const now = useNow();
  const done = serving?.readyReplicas ?? counts.completed + counts.failed + counts.stopped;
  const total = serving?.desiredReplicas ?? counts.total;
  const left = sweep?.expectedEnd && Math.max(1, (Date.parse(sweep.expectedEnd) - now) / 1000);
  const words = serving
    ? `${done} of ${counted(total, "replica")} ready`
    : `${formatNumber(done)} of ${counted(total, "run")} ended`;
  return (
    <div role="group" aria-label="Progress">
      <div className={bars.axis}>
        <span>{words}</span>
        {left && <span>About {formatDuration(Math.round(left))} left</span>}
      </div>
      <div className={bars.bar} aria-hidden>
        {tallies.map(([phase, key]) => {
          const background = phase === "Pending" ? undefined : toneColor(phaseTones[phase]);
          return counts[key] > 0 && <div key={key} style={{ flexGrow: counts[key], background }} />;
        })}
      </div>
      <ul className={bars.legend}>
        {tallies.map(
          ([phase, key]) =>
            counts[key] > 0 && (
              <li key={key}>
                <PhaseStatus phase={phase} /> <i>{formatNumber(counts[key])}</i>
                {key === "stopped" && sweep && sweep.notNeeded > 0 && (
                  <i>({formatNumber(sweep.notNeeded)} not needed)</i>
                )}
              </li>
            ),
        )}
      </ul>
    </div>
  );
}

function RunsTable({ workload, runs }: { workload: Workload; runs: Run[] }) {
  const now = useNow();
  const tab = owns(useCaller(), workload) ? "logs" : "events";
  const secondsOf = (from: string, until: string | null) =>
    Math.max(0, ((until ? Date.parse(until) : now) - Date.parse(from)) / 1000);
  return (
    <DataTable
      label="Runs"
      rows={runs}
      rowKey={(run) => run.index}
      empty={
        <Empty icon={Layers} title="None just now">
          {workload.runs?.total ? "No run has this status." : workload.message}
        </Empty>
      }
      columns={[
        {
          title: workload.serving ? "Replica" : "Run",
          cell: ({ index }) => (
            <TabLink id={`${workload.id}_${index}`} tab={tab} className={classes.jump}>
              <code className={classes.code}>{`${workload.id}_${index}`}</code>
            </TabLink>
          ),
        },
        {
          title: "Status",
          cell: (run) => (
            <Group gap="xs" wrap="nowrap" title={run.message}>
              <PhaseStatus phase={run.phase} />
              <span className={classes.dim}>
                {run.reason === "NonZeroExit"
                  ? `exit ${run.exitCode}`
                  : run.reason && reasonText(run.reason)}
              </span>
            </Group>
          ),
        },
        runs.some(({ attempt }) => attempt > 1) && {
          title: "Attempt",
          align: "right",
          cell: (run) => run.attempt,
        },
        { title: "Started", cell: ({ startedAt }) => startedAt && <Time at={startedAt} /> },
        {
          title: "Runtime",
          align: "right",
          cell: ({ startedAt, finishedAt }) =>
            startedAt && formatDuration(secondsOf(startedAt, finishedAt)),
        },
        { title: "Node", cell: (run) => run.hosts.join(", ") || null },
        millionthsOf(workload.cost) > 0n && {
          title: "Cost",
          align: "right",
          cell: (run) => formatMoney(run.cost),
        },
      ]}
    />
  );
}

export function RunsTab({ workload }: TabProps) {
  const id = String(workload.id);
  const url = useUrlState();
  const phase = filters.find((each) => each === url.get("runs"));
  const [page, setPage] = useState(1);
  const query = { phase, offset: (page - 1) * pageSize, limit: pageSize };
  const runs = useRead(
    ["runs", id, query],
    (signal) => api.GET("/api/v1/workloads/{id}/runs", { params: { path: { id }, query }, signal }),
    { live: true, keepPrevious: true },
  );
  const rerun = useChange(
    () =>
      api.POST("/api/v1/workloads/{id}/resume", {
        params: { path: { id }, query: { failedOnly: true } },
      }),
    { done: "The failed runs are queued again" },
  );
  // Runs leave a filter as they go on.
  if (page > 1 && runs.data && runs.data.total <= query.offset) setPage(page - 1);
  const failed = workload.runs?.failed ?? 0;
  const mayRerun = controls(useCaller(), workload) && !workload.external && !workload.deletedAt;
  return (
    <TabBody label="The workload's runs">
      {workload.runs && <Progress workload={workload} counts={workload.runs} />}
      <Toolbar>
        <NativeSelect
          aria-label="Filter by status"
          data={[{ value: "", label: "Any status" }, ...filters]}
          value={phase ?? ""}
          onChange={({ currentTarget }) => {
            setPage(1);
            url.set({ runs: currentTarget.value }, { replace: true });
          }}
        />
        <Text c="dimmed" mr="auto">
          {phase && runs.data && counted(runs.data.total, "run")}
        </Text>
        {mayRerun && failed > 0 && !workload.serving && (
          <Button
            variant="default"
            leftSection={<RotateCcw size={14} />}
            loading={rerun.isPending}
            onClick={() => rerun.mutate()}
          >
            Rerun {formatNumber(failed)} failed
          </Button>
        )}
      </Toolbar>
      <Loaded query={runs}>
        {(list) => (
          <>
            <RunsTable workload={workload} runs={list.runs} />
            <Pager total={list.total} size={pageSize} page={page} onChange={setPage} />
          </>
        )}
      </Loaded>
    </TabBody>
  );
}
