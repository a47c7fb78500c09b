import { Stack, Text } from "@mantine/core";
import { controls, useCaller } from "../api/caller";
import { api } from "../api/client";
import { sentence } from "../api/errors";
import { useRead } from "../api/queries";
import { workloadKey, type Schema, type Workload } from "../api/types";
import { formatBytes, formatNumber, formatPercent } from "../format/quantities";
import { shellLine } from "../format/shell";
import { formatDuration } from "../format/time";
import { CodeBlock } from "../ui/code_block";
import { DataTable } from "../ui/data_table";
import { Facts } from "../ui/figures";
import { Loaded } from "../ui/loaded";
import { Prose } from "../ui/prose";
import classes from "./details.module.css";

type Use = Schema<"ResourceUse">;
type Report = Schema<"EfficiencyReport">;

const resources: Record<Use["resource"], [title: string, format: (amount: number) => string]> = {
  cpus: ["CPUs", formatNumber],
  memory: ["Memory", formatBytes],
  gpus: ["GPUs", formatNumber],
  "gpu-memory": ["GPU memory", formatBytes],
  time: ["Time", formatDuration],
};

const titleOf = ({ resource, role }: Use) => resources[resource][0] + (role && ` of ${role}`);

function amounts(title: string, key: "asked" | "mean" | "peak") {
  const cell = (use: Use) => (use[key] === null ? null : resources[use.resource][1](use[key]));
  return { title, cell, align: "right" } as const;
}

function missing(reason: string) {
  return (
    <span className={classes.dim}>
      Not available. <Prose text={sentence(reason)} />
    </span>
  );
}

function energyOf({ joules, unavailable }: Schema<"Energy">) {
  return joules === null ? missing(unavailable) : `${formatNumber(joules / 3600)} Wh`;
}

function trafficOf({ receivedBytes, sentBytes, onlyTcp }: Report) {
  if (receivedBytes === null || sentBytes === null) return null;
  const bound = onlyTcp ? ", on the TCP connections that were seen" : "";
  return `${formatBytes(receivedBytes)} received, ${formatBytes(sentBytes)} sent${bound}`;
}

function BetterRequest({ workload, report }: { workload: Workload; report: Report }) {
  const flags = report.advice.flatMap(({ flag, value }) => (flag ? [flag, value] : []));
  const mayCopy = controls(useCaller(), workload) && !workload.external;
  return (
    <Stack gap="xs" role="group" aria-label="A better request">
      <Text fw={500}>A better request</Text>
      <Facts
        items={report.advice.map(({ field, value, reason }) => [
          field,
          <>
            <code>{value}</code> <span className={classes.dim}>· {sentence(reason)}</span>
          </>,
        ])}
      />
      {mayCopy && flags.length > 0 && (
        <CodeBlock
          label="command for a better copy"
          text={shellLine(["drover", "copy", String(workload.id), ...flags])}
        />
      )}
    </Stack>
  );
}

/** What it asked for against what it used. */
export function Efficiency({ workload }: { workload: Workload }) {
  const id = workloadKey(workload);
  const query = useRead(
    // It changes only when an attempt ends.
    ["efficiency", id, workload.phase, workload.attempt],
    (signal) => api.GET("/api/v1/workloads/{id}/efficiency", { params: { path: { id } }, signal }),
    { live: workload.runs?.running ? 15_000 : false, keepPrevious: true },
  );
  return (
    <Loaded query={query}>
      {(report) => (
        <Stack gap="sm">
          {report.attempts > 0 && (
            <>
              <DataTable
                label="Use of resources"
                rows={report.resources.filter((use) => !use.unavailable)}
                rowKey={titleOf}
                columns={[
                  { title: "Resource", cell: titleOf },
                  amounts("Asked", "asked"),
                  amounts("Mean", "mean"),
                  amounts("Peak", "peak"),
                  {
                    title: "Used",
                    align: "right",
                    cell: ({ percent }) => (percent === null ? null : formatPercent(percent / 100)),
                  },
                ]}
              />
              <Facts
                items={[
                  ...report.resources
                    .filter((use) => use.unavailable)
                    .map((use) => [titleOf(use), missing(use.unavailable)] as const),
                  ["CPU time", report.cpuSeconds !== null && formatDuration(report.cpuSeconds)],
                  ["Network", trafficOf(report)],
                  ["GPU energy", workload.resources.gpus > 0 && energyOf(report.gpuEnergy)],
                ]}
              />
            </>
          )}
          {report.advice.length > 0 && <BetterRequest workload={workload} report={report} />}
          {report.notes.length > 0 && (
            <Text c="dimmed">
              <Prose text={report.notes.map(sentence).join(" ")} />
            </Text>
          )}
        </Stack>
      )}
    </Loaded>
  );
}
