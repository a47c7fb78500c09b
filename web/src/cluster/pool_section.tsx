import { Button, Stack, Text } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { administersServer, useCaller } from "../api/caller";
import { sentence } from "../api/errors";
import type { Schema } from "../api/types";
import {
  bytesOf,
  counted,
  formatBytes,
  formatMoney,
  formatNumber,
  millionthsOf,
} from "../format/quantities";
import { Facts } from "../ui/figures";
import { Section } from "../ui/page";
import { prose } from "../ui/prose";
import { Status } from "../ui/status";
import type { Card, Node } from "./cards";
import classes from "./gpu_map.module.css";
import { NodeTile } from "./node_tile";

type Pool = Schema<"PoolReport">;

export interface MappedNode {
  node: Node;
  cards: Card[];
}

/** Up to this many nodes, each has a row to itself. */
const fewNodes = 3;
const shownAtFirst = 60;

const limitTitles: Record<string, string> = { cpus: "CPU", memory: "Memory", gpus: "GPU" };

function priceOf({ gpuHour, cpuHour, memoryHour }: Schema<"Price">): string {
  const parts = Object.entries({ GPU: gpuHour, CPU: cpuHour, GiB: memoryHour })
    .filter(([, price]) => millionthsOf(price) > 0n)
    .map(([unit, price]) => `${formatMoney(price, true)} per ${unit} hour`);
  return parts.join(", ") || "no charge";
}

function Totals({ nodes }: { nodes: Node[] }) {
  const ratio = (
    amount: (resources: Schema<"Resources">) => number,
    format: (sum: number) => string,
  ) => {
    const sum = (key: "allocated" | "capacity") =>
      nodes.reduce((total, node) => total + amount(node[key]), 0);
    return sum("capacity") > 0 && `${format(sum("allocated"))} of ${format(sum("capacity"))}`;
  };
  const totals = Object.entries({
    Nodes: formatNumber(nodes.length),
    "GPUs allocated": ratio(({ gpus }) => gpus, formatNumber),
    "CPUs allocated": ratio(({ cpus }) => cpus, formatNumber),
    "Memory allocated": ratio(({ memory }) => bytesOf(memory), formatBytes),
  });
  return (
    <dl className={classes.totals}>
      {totals.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function Limits({ nodes }: { nodes: Node[] }) {
  const all = nodes.flatMap(({ limits, gpus }) =>
    limits.filter(({ limit }) => limit !== "gpus" || gpus.length > 0),
  );
  const kinds = [...new Set(all.map(({ limit }) => limit))].map((limit) => {
    const own = all.filter((each) => each.limit === limit);
    const lax = own.filter(({ enforced }) => !enforced);
    const where = lax.length > 0 && lax.length < own.length;
    const verdict = lax.length > 0 ? "not enforced" : "enforced";
    return {
      title: `${limitTitles[limit] ?? limit} limits`,
      verdict: where ? `${verdict} on ${counted(lax.length, "node")}` : verdict,
      isLax: lax.length > 0,
      detail: (lax[0] ?? own[0])?.detail ?? "",
    };
  });
  if (kinds.length === 0) return null;
  return (
    <details className={classes.limits}>
      <summary>
        {kinds.map(({ title, verdict, isLax }) => (
          <Status key={title} tone={isLax ? "wait" : "good"} hollow={isLax}>
            {title} {verdict}
          </Status>
        ))}
        <u>How</u>
      </summary>
      <Facts items={kinds.map(({ title, detail }) => [title, prose(sentence(detail))])} />
    </details>
  );
}

/** `shown` are those of its nodes that match the search. */
export function PoolSection({ pool, shown }: { pool: Pool; shown: MappedNode[] }) {
  const [showsAll, setShowsAll] = useState(false);
  const caller = useCaller();
  const isLarge = shown.length <= fewNodes;
  const partition = pool.partition && `partition ${pool.partition}`;
  return (
    <Section
      title={pool.name}
      note={[pool.engine, pool.mode, partition, priceOf(pool.price)].filter(Boolean).join(" · ")}
      actions={
        <Link
          to="/workloads"
          search={{ filter: `pool==${pool.name}` }}
          className={classes.link}
          aria-label={`Workloads in ${pool.name}`}
        >
          Workloads
        </Link>
      }
    >
      {pool.nodes.length === 0 ? (
        <Text c="dimmed">
          Its engine reports no nodes. If it should, <code>drover doctor</code> says what is wrong.
        </Text>
      ) : (
        <Stack gap="sm">
          <Totals nodes={pool.nodes} />
          <div className={classes.nodes} data-large={isLarge || undefined}>
            {(showsAll ? shown : shown.slice(0, shownAtFirst)).map(({ node, cards }) => (
              <NodeTile
                key={node.name}
                node={node}
                cards={cards}
                isLarge={isLarge}
                mayDrain={administersServer(caller) && pool.mode === "dedicated"}
              />
            ))}
          </div>
          {!showsAll && shown.length > shownAtFirst && (
            <Button variant="default" w="fit-content" onClick={() => setShowsAll(true)}>
              Show all {counted(shown.length, "node")}
            </Button>
          )}
          <Limits nodes={pool.nodes} />
        </Stack>
      )}
    </Section>
  );
}
