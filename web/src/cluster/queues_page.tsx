import { Group, Stack } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { KeyRound, ListOrdered } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { usePools, useQueues } from "../api/reads";
import type { Schema } from "../api/types";
import {
  counted,
  formatBytes,
  formatMoney,
  formatNumber,
  millionthsOf,
} from "../format/quantities";
import { formatDuration, secondsOf } from "../format/time";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Meter } from "../ui/figures";
import { Loaded } from "../ui/loaded";
import { Page, Section } from "../ui/page";
import { Status, Tag } from "../ui/status";
import { Time } from "../ui/time";
import classes from "./gpu_map.module.css";

type Queue = Schema<"QueueReport">;
type Pool = Schema<"PoolReport">;
type Maybe = string | false | null;

const joined = (...parts: Maybe[]) => parts.filter(Boolean).join(", ");

/** A line, and beneath it a dim one. */
function lines(first: ReactNode, second: ReactNode) {
  if (!first && !second) return null;
  return (
    <Stack gap={0} py={2}>
      <div>{first}</div>
      <div className={classes.dim}>{second}</div>
    </Stack>
  );
}

function hoursOf({ window, days, timeZone, atWindowEnd }: Queue) {
  if (!window && days.length === 0) return "Always";
  return lines(
    joined(window?.replace("-", "–") ?? null, ...days),
    joined(timeZone ?? "The server’s time", atWindowEnd === "requeue" && "requeues at closing"),
  );
}

function sizeOf(cpus: number | null, memory: string | null): string {
  return joined(cpus !== null && counted(cpus, "CPU"), memory && formatBytes(memory));
}

function perGpuOf(queue: Queue) {
  const most = sizeOf(queue.maxCpusPerGpu, queue.maxMemoryPerGpu);
  const usual = sizeOf(queue.defaultCpusPerGpu, queue.defaultMemoryPerGpu);
  return lines(most && `Up to ${most}`, usual && `${usual} by default`);
}

function QueuesTable({ queues }: { queues: Queue[] }) {
  return (
    <DataTable
      label="Queues"
      rows={queues}
      rowKey={(queue) => queue.name}
      empty={
        <Empty icon={ListOrdered} title="No queue is open to you">
          Ask an administrator to add you, or one of your projects, to a queue.
        </Empty>
      }
      columns={[
        {
          title: "Queue",
          cell: ({ name, isDefault, discovered, partition }) =>
            lines(
              <Group gap="xs" wrap="nowrap">
                <Link to="/workloads" search={{ filter: `queue==${name}` }}>
                  {name}
                </Link>
                {isDefault && <Tag>Default</Tag>}
                {discovered && <Tag>From Slurm</Tag>}
              </Group>,
              partition && partition !== name && `Partition ${partition}`,
            ),
        },
        {
          title: "Status",
          cell: ({ isOpen, opensAt, closesAt }) => {
            const next = isOpen ? closesAt : opensAt;
            return lines(
              <Status tone={isOpen ? "good" : "plain"}>{isOpen ? "Open" : "Closed"}</Status>,
              next && (
                <>
                  {isOpen ? "Closes" : "Opens"} <Time at={next} />
                </>
              ),
            );
          },
        },
        { title: "Hours", cell: hoursOf },
        { title: "Highest priority", cell: (queue) => queue.priority },
        {
          title: "Time limit",
          cell: ({ maxTime }) => maxTime && formatDuration(secondsOf(maxTime)),
        },
        {
          title: "Each user",
          cell: ({ maxJobsPerUser: jobs, maxGpusPerUser: gpus }) =>
            joined(jobs !== null && counted(jobs, "job"), gpus !== null && counted(gpus, "GPU")) ||
            null,
        },
        { title: "Each GPU", cell: perGpuOf },
        queues.some(({ minGpus }) => minGpus !== null) && {
          title: "Fewest GPUs",
          align: "right",
          cell: (queue) => queue.minGpus,
        },
        {
          title: "Open to",
          cell: ({ users, projects }) =>
            joined(...users, ...projects.map((name) => `project ${name}`)) || "Everybody",
        },
      ]}
    />
  );
}

function PricesTable({ queues, pools }: { queues: Queue[]; pools: Pool[] }) {
  const rows = queues.flatMap((queue) =>
    (queue.pools.length > 0 ? queue.pools : pools.map(({ name }) => name)).flatMap((name) => {
      const pool = pools.find((each) => each.name === name);
      return pool ? { queue, pool } : [];
    }),
  );
  const price = (title: string, key: keyof Pool["price"]) => {
    const cell = ({ queue, pool }: (typeof rows)[number]) => {
      const hasNoGpus = pool.nodes.length > 0 && pool.nodes.every(({ gpus }) => gpus.length === 0);
      if (key === "gpuHour" && hasNoGpus) return null;
      const product = millionthsOf(pool.price[key]) * millionthsOf(queue.priceFactor);
      return product > 0n ? formatMoney((product + 500_000n) / 1_000_000n, true) : "Free";
    };
    return { title, cell, align: "right" } as const;
  };
  return (
    <DataTable
      label="Prices"
      rows={rows}
      rowKey={({ queue, pool }) => `${queue.name}/${pool.name}`}
      columns={[
        { title: "Queue", cell: ({ queue }) => queue.name },
        {
          title: "Pool",
          cell: ({ pool }) => (
            <Link to="/pools" search={{ search: pool.name }}>
              {pool.name}
            </Link>
          ),
        },
        {
          title: "Factor",
          align: "right",
          cell: ({ queue }) => `× ${formatNumber(Number(queue.priceFactor), 6)}`,
        },
        price("GPU hour", "gpuHour"),
        price("CPU hour", "cpuHour"),
        price("GiB hour", "memoryHour"),
      ]}
    />
  );
}

function Licences() {
  const query = useRead(["licenses"], (signal) => api.GET("/api/v1/licenses", { signal }), {
    live: true,
  });
  return (
    <Loaded query={query}>
      {({ licenses }) => (
        <DataTable
          label="Licences"
          rows={licenses}
          rowKey={({ name }) => name}
          empty={
            <Empty icon={KeyRound} title="No licences are counted" command="licenses: {fluent: 8}">
              With a line like this in the server’s configuration, work that asks for a licence
              waits until one is free.
            </Empty>
          }
          columns={[
            { title: "Licence", cell: ({ name }) => name },
            {
              title: "Use",
              width: "30%",
              cell: ({ name, inUse, total }) => (
                <Meter label={`${name} in use`} value={inUse} of={total} />
              ),
            },
            { title: "In use", align: "right", cell: ({ inUse }) => formatNumber(inUse) },
            { title: "Total", align: "right", cell: ({ total }) => formatNumber(total) },
          ]}
        />
      )}
    </Loaded>
  );
}

export function QueuesPage() {
  const queues = useQueues(true);
  const pools = usePools();
  return (
    <Page title="Queues">
      <Loaded query={queues}>
        {(list) => (
          <>
            <Section title="Limits and hours" note="A closed queue takes work, and starts it later">
              <QueuesTable queues={list.queues} />
            </Section>
            {list.queues.length > 0 && (
              <Section title="Prices" note="In credits: the pool’s price times the queue’s factor">
                <Loaded query={pools}>
                  {(all) => <PricesTable queues={list.queues} pools={all.pools} />}
                </Loaded>
              </Section>
            )}
            <Section title="Licences">
              <Licences />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}
