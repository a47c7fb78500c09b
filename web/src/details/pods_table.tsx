import { Group, Switch, Text } from "@mantine/core";
import { Box } from "lucide-react";
import { useState } from "react";
import { controls, owns, useCaller } from "../api/caller";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { workloadKey, type Phase, type Pod, type Workload } from "../api/types";
import { counted, formatNumber } from "../format/quantities";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Pager } from "../ui/pager";
import { PhaseStatus, Tag } from "../ui/status";
import { reasonText } from "../workloads/reasons";
import classes from "./details.module.css";
import { GpuMemory } from "./gpu_memory";
import { gpuMemoryByPod, useHeldGpus } from "./held_gpus";
import { Toolbar } from "./tab_body";
import { TabLink } from "./tab_link";
import type { TabProps } from "./tab_props";

const pageSize = 50;
const withShell: Phase[] = ["Running", "Degraded", "Debugging"];

function PodStatus({ pod }: { pod: Pod }) {
  return (
    <Group gap="xs" wrap="nowrap" title={pod.message}>
      <PhaseStatus phase={pod.phase} />
      {pod.exitCode ? (
        <span className={classes.dim}>exit {pod.exitCode}</span>
      ) : (
        pod.reason && <span className={classes.dim}>{reasonText(pod.reason)}</span>
      )}
      {pod.failedFirst && <Tag tone="bad">Failed first</Tag>}
    </Group>
  );
}

function PodsTable({ workload, pods }: { workload: Workload; pods: Pod[] }) {
  const caller = useCaller();
  const gpuMemory = gpuMemoryByPod(useHeldGpus(workload).data?.gpus);
  const mayReachIn = owns(caller, workload) && !workload.external && !workload.deletedAt;
  const jump = (pod: Pod, title: string) => (
    <TabLink
      id={workloadKey(workload)}
      tab={title.toLowerCase()}
      pod={pod.name}
      className={classes.jump}
      aria-label={`${title} of ${pod.name}`}
    >
      {title}
    </TabLink>
  );
  return (
    <DataTable
      label="Pods"
      rows={pods}
      rowKey={(pod) => pod.name}
      empty={
        <Empty icon={Box} title="No pods yet">
          Pods appear once the scheduler has found room for them.
        </Empty>
      }
      columns={[
        {
          title: "Pod",
          cell: (pod) => (
            <>
              <code className={classes.code} title={pod.engineName ?? undefined}>
                {pod.name}
              </code>{" "}
              <span className={classes.dim}>{pod.role}</span>
            </>
          ),
        },
        { title: "Status", cell: (pod) => <PodStatus pod={pod} /> },
        mayReachIn && { title: "Logs", cell: (pod) => jump(pod, "Logs") },
        mayReachIn &&
          controls(caller, workload) && {
            title: "Terminal",
            cell: (pod) => (withShell.includes(pod.phase) ? jump(pod, "Terminal") : null),
          },
        new Set(pods.map(({ attempt }) => attempt)).size > 1 && {
          title: "Attempt",
          align: "right",
          cell: (pod) => pod.attempt,
        },
        { title: "Node", cell: (pod) => pod.node || null },
        { title: "Node pool", cell: (pod) => pod.pool || null },
        pods.some(({ image }) => image) && {
          title: "Image",
          cell: ({ image }) =>
            image && (
              <code className={classes.image} title={image}>
                {image}
              </code>
            ),
        },
        {
          title: "GPUs",
          align: "right",
          cell: ({ resources }) => (resources.gpus > 0 ? formatNumber(resources.gpus, 3) : null),
        },
        {
          title: "GPU memory",
          align: "right",
          cell: (pod) => <GpuMemory bytes={gpuMemory.get(pod.name)} />,
        },
      ]}
    />
  );
}

/** The pods of its latest attempt, or on request of all. */
export function WorkloadPods({ workload, pods: only }: TabProps) {
  const id = workloadKey(workload);
  const [{ wantsAll, page }, setView] = useState({ wantsAll: false, page: 1 });
  // The report of an array has only its live pods.
  const hasOnlyPast = !only && workload.pods.length === 0 && workload.startedAt !== null;
  const showsAll = wantsAll || hasOnlyPast;
  const offset = (page - 1) * pageSize;
  const params = { path: { id }, query: { offset, limit: pageSize } };
  const all = useRead(
    ["pods", id, page],
    (signal) => api.GET("/api/v1/workloads/{id}/pods", { params, signal }),
    { live: true, keepPrevious: true, enabled: showsAll },
  );
  const latest = workload.pods.filter(({ name }) => only?.includes(name) !== false);
  const total = showsAll ? all.data?.total : latest.length;
  const { runningPods } = workload.footprint;
  const isCut = !showsAll && !only && runningPods > latest.length;
  return (
    <>
      <Toolbar>
        <Text c="dimmed" mr="auto">
          {total !== undefined && counted(total, "pod")}
          {isCut && ` of the ${formatNumber(runningPods)} that run`}
        </Text>
        {!only && !hasOnlyPast && (
          <Switch
            label={workload.runs ? "All runs and attempts" : "All attempts"}
            checked={wantsAll}
            onChange={(event) => setView({ wantsAll: event.currentTarget.checked, page: 1 })}
          />
        )}
      </Toolbar>
      {showsAll ? (
        <Loaded query={all}>{({ pods }) => <PodsTable workload={workload} pods={pods} />}</Loaded>
      ) : (
        <PodsTable workload={workload} pods={latest.slice(offset, offset + pageSize)} />
      )}
      <Pager
        total={total ?? 0}
        size={pageSize}
        page={page}
        onChange={(next) => setView({ wantsAll, page: next })}
      />
    </>
  );
}
