import { Group, Stack, Text } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { owns, useCaller } from "../api/caller";
import { sentence } from "../api/errors";
import type { Schema, Workload } from "../api/types";
import { bytesOf, counted, formatBytes, formatMoney, formatNumber } from "../format/quantities";
import { commandText } from "../format/shell";
import { formatDuration, formatTime } from "../format/time";
import { CodeBlock } from "../ui/code_block";
import { DataTable } from "../ui/data_table";
import { Facts } from "../ui/figures";
import { Section } from "../ui/page";
import { Prose } from "../ui/prose";
import { Callout, Tag } from "../ui/status";
import { ConnectionsTable } from "../workloads/connections_table";
import { DataSourcesTable } from "../workloads/data_sources_table";
import classes from "./details.module.css";
import { Efficiency } from "./efficiency";
import { GpuMemory } from "./gpu_memory";
import { settingsOf } from "./settings";
import { TabBody } from "./tab_body";
import type { TabProps } from "./tab_props";

/** The fields of a spec that have a place of their own on this tab. */
const shownApart = /^(name|type|project|labels|command|script|dataSources|origin)\b/;
const mostSettings = 200;
const longestValue = 400;

const code = (text: string | null) => text && <code>{text}</code>;
const time = (at: string | null) => at && formatTime(at);
const amount = (count: number) => (count > 0 ? formatNumber(count, 3) : null);
const size = (text: string | null) => (text && bytesOf(text) > 0 ? formatBytes(text) : null);

function General({ workload }: { workload: Workload }) {
  const labels = Object.entries(workload.spec.labels ?? {});
  return (
    <Facts
      items={[
        ["Type", <span className={classes.type}>{workload.type}</span>],
        ["Category", workload.category],
        [
          "Project",
          <Link to={`/projects/${encodeURIComponent(workload.project)}`}>{workload.project}</Link>,
        ],
        ["Department", workload.department],
        ["Created by", workload.user + (workload.external ? ", outside Drover" : "")],
        ["Queue", workload.queue],
        ["Priority", `${workload.priority}, ${workload.preemptible ? "" : "not "}preemptible`],
        ["Node pool", workload.pool],
        ["Policy", workload.policy],
        ["Engine", workload.engine],
        ["Engine's id", code(workload.engineId)],
        ["Namespace", code(workload.namespace)],
        ["Architecture", workload.architecture],
        ["Attempt", !workload.runs && workload.attempt],
        ["Revision", workload.revision],
        ["Exit code", workload.exitCode],
        ["Signal", workload.signal],
        ["Directory", code(workload.workDir)],
        ["UUID", code(workload.uuid)],
        [
          "Labels",
          labels.length > 0 && (
            <Group gap={4}>
              {labels.map(([key, value]) => (
                <Tag key={key}>{`${key}=${value}`}</Tag>
              ))}
            </Group>
          ),
        ],
      ]}
    />
  );
}

function Times({ workload }: { workload: Workload }) {
  return (
    <Facts
      items={[
        ["Created", time(workload.createdAt)],
        ["Expected start", time(workload.expectedStart)],
        ["Started", time(workload.startedAt)],
        ["Guaranteed until", time(workload.guaranteedUntil)],
        ["Kept for debugging", workload.debugUntil && `until ${time(workload.debugUntil)}`],
        ["Ended", time(workload.finishedAt)],
        ["Deleted", time(workload.deletedAt)],
        ["Total pending time", formatDuration(workload.pendingSeconds)],
        ["Total runtime", formatDuration(workload.runSeconds)],
        ["Cost", `${formatMoney(workload.cost)} credits, before any refunds`],
      ]}
    />
  );
}

function Resources({ workload }: { workload: Workload }) {
  const { requested, allocated, ...more } = workload.footprint;
  const rows = [
    ["GPU compute", amount(requested.gpus), amount(allocated.gpus)],
    ["GPU memory", size(more.gpuMemoryRequested), <GpuMemory bytes={more.gpuMemoryAllocated} />],
    ["CPU compute", amount(requested.cpus), amount(allocated.cpus)],
    ["CPU memory", size(requested.memory), size(allocated.memory)],
  ] as const;
  return (
    <DataTable
      label="Resources"
      rows={rows}
      rowKey={(row) => row[0]}
      columns={[
        { title: "Resource", cell: (row) => row[0] },
        {
          title: workload.runs ? "Requested by each" : "Requested",
          align: "right",
          cell: (row) => row[1],
        },
        { title: "Allocated now", align: "right", cell: (row) => row[2] },
      ]}
    />
  );
}

function Service({ serving }: { serving: Schema<"ServingReport"> }) {
  return (
    <Stack gap="xs">
      <Facts
        items={[
          ["Replicas", `${serving.readyReplicas} of ${serving.desiredReplicas} ready`],
          ["Serving", `Revision ${serving.revision}`],
          ["Rolling out", serving.rollingOut !== null && `Revision ${serving.rollingOut}`],
        ]}
      />
      {serving.dropped !== null && (
        <Callout tone="wait">
          Revision {serving.dropped} was dropped.{" "}
          <Prose text={sentence(serving.whyDropped ?? "")} />
        </Callout>
      )}
    </Stack>
  );
}

function Configuration({ workload }: { workload: Workload }) {
  const { spec } = workload;
  const settings = settingsOf(spec).filter(([field]) => !shownApart.test(field));
  const isCut = settings.length > mostSettings;
  const cut = (text: string) =>
    text.length > longestValue ? `${text.slice(0, longestValue)}…` : text;
  return (
    <Stack gap="sm">
      {spec.command && <CodeBlock label="command" text={commandText(spec.command)} />}
      {spec.script && <CodeBlock label="script" text={spec.script.trimEnd()} />}
      <Facts
        items={settings
          .slice(0, mostSettings)
          .map(([field, value]) => [field, <code>{cut(value) || '""'}</code>])}
      />
      {isCut && <Text c="dimmed">The YAML tab has the rest.</Text>}
      {!owns(useCaller(), workload) && (
        <Text c="dimmed">Only its owner and administrators see its variables and script.</Text>
      )}
    </Stack>
  );
}

export function DetailsTab({ workload }: TabProps) {
  const { serving, footprint, idleGpus, lastLines } = workload;
  const pods = `${footprint.runningPods} of ${counted(footprint.requestedPods, "pod")} running`;
  return (
    <TabBody label="All about the workload">
      <div className={classes.sections}>
        <div>
          {lastLines.length > 0 && (
            <Section title="Last lines" note="of the pod that failed first">
              <CodeBlock label="last lines" text={lastLines.join("\n")} />
            </Section>
          )}
          {serving && (
            <Section title="Service">
              <Service serving={serving} />
            </Section>
          )}
          <Section title="General">
            <General workload={workload} />
          </Section>
          <Section title="Time and cost">
            <Times workload={workload} />
          </Section>
          <Section title="Configuration">
            <Configuration workload={workload} />
          </Section>
        </div>
        <div>
          <Section
            title="Resources"
            note={idleGpus ? `${pods}, ${idleGpus} of its GPUs idle` : pods}
          >
            <Resources workload={workload} />
          </Section>
          {workload.connections.length > 0 && (
            <Section title="Connections">
              <ConnectionsTable workload={workload} />
            </Section>
          )}
          {Boolean(workload.spec.dataSources?.length) && (
            <Section title="Data sources">
              <DataSourcesTable workload={workload} />
            </Section>
          )}
          <Section title="Efficiency" note="for one pod, in the attempts that have ended">
            <Efficiency workload={workload} />
          </Section>
        </div>
      </div>
    </TabBody>
  );
}
