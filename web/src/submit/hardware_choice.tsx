import { Anchor, Checkbox, Group, Stack, Text } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { searchOf } from "../advisor/advice_url";
import { scoreColumns } from "../advisor/scores";
import { api, dataOf } from "../api/client";
import { usePools } from "../api/reads";
import { useTrial } from "../api/trial";
import type { Schema } from "../api/types";
import { formatMoney, formatNumber } from "../format/quantities";
import { errorOf, orNothing, type Bound } from "../ui/binding";
import { DataTable } from "../ui/data_table";
import { FieldError } from "../ui/fields";
import { Loaded } from "../ui/loaded";
import { Section } from "../ui/page";
import { Tag } from "../ui/status";

type Pool = Schema<"PoolReport">;

function freeIn({ nodes }: Pool, resource: "gpus" | "cpus"): string {
  const sum = (amount: (node: Pool["nodes"][number]) => number) =>
    nodes.reduce((total, node) => total + amount(node), 0);
  const free = sum(({ capacity, allocated, drain, outage }) =>
    drain || outage ? 0 : Math.max(0, capacity[resource] - allocated[resource]),
  );
  return `${formatNumber(free)} of ${formatNumber(sum(({ capacity }) => capacity[resource]))}`;
}

interface Props {
  bind: Bound<string[]>;
  job: Schema<"JobShape">;
  project?: string;
  queue?: string;
}

/** The pools, with the advisor's scores and price for this job. */
export function HardwareChoice({ bind, job, project, queue }: Props) {
  const pools = usePools(true);
  const advice = useTrial(
    "pools",
    { job, project, queue, poolsOnly: true, limit: 0 },
    (body, signal) => dataOf(api.POST("/api/v1/advice", { body, signal })),
  ).result;
  const options = advice?.rankings.flatMap((ranking) => ranking.options) ?? [];
  const optionOf = (pool: Pool) => options.find((option) => option.pool === pool.name);
  const chosen = bind.value ?? [];
  const toggle = (name: string) =>
    bind.set(
      orNothing(chosen.includes(name) ? chosen.filter((each) => each !== name) : [...chosen, name]),
    );
  const resource = job.gpus ? "gpus" : "cpus";

  const table = (rows: Pool[]) => (
    <DataTable
      label="Pools"
      rows={rows}
      rowKey={({ name }) => name}
      columns={[
        {
          title: "Pool",
          cell: (pool) => (
            <Group gap={8} wrap="nowrap">
              <Checkbox
                label={pool.name}
                styles={{ label: { fontSize: "inherit", fontWeight: 500 } }}
                checked={chosen.includes(pool.name)}
                onChange={() => toggle(pool.name)}
              />
              <Text span c="dimmed" truncate maw={130}>
                {optionOf(pool)?.architecture}
              </Text>
              {advice && !optionOf(pool) && <Tag>Does not fit</Tag>}
              {chosen.length > 1 && chosen.includes(pool.name) && (
                <Tag>Choice {chosen.indexOf(pool.name) + 1}</Tag>
              )}
            </Group>
          ),
        },
        {
          title: job.gpus ? "Free GPUs" : "Free CPUs",
          align: "right",
          cell: (pool) => (pool.nodes.length > 0 ? freeIn(pool, resource) : null),
        },
        ...scoreColumns(optionOf),
        {
          title: "Credits/h",
          align: "right",
          cell: (pool) => {
            const option = optionOf(pool);
            return option && formatMoney(option.price.value);
          },
        },
      ]}
    />
  );

  const isGone = (name: string) => pools.data?.pools.every((pool) => pool.name !== name);
  return (
    <Section
      title="Hardware"
      note={
        chosen.length > 0
          ? "Only these pools, in the order ticked"
          : "Any pool, unless you tick some"
      }
      actions={
        <Anchor
          renderRoot={(props) => (
            <Link {...props} to="/advisor" search={searchOf({ job, project })} />
          )}
        >
          Compare in the advisor
        </Anchor>
      }
    >
      <Stack gap={6}>
        <Loaded query={pools}>{(list) => table(list.pools)}</Loaded>
        {chosen.filter(isGone).map((name) => (
          <Checkbox key={name} label={name} checked onChange={() => toggle(name)} />
        ))}
        <FieldError>{errorOf(bind)}</FieldError>
      </Stack>
    </Section>
  );
}
