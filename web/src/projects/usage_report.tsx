import { NativeSelect } from "@mantine/core";
import type { Schema } from "../api/types";
import { BarChart } from "../charts/bar_chart";
import { count, plain } from "../charts/units";
import { formatNumber, millionthsOf } from "../format/quantities";
import { useUrlState } from "../shell/url_state";
import { DataTable, type Column } from "../ui/data_table";
import { Stat, Stats } from "../ui/figures";
import { Section } from "../ui/page";
import { Callout } from "../ui/status";
import { ProjectLink } from "./links";
import { Money } from "./money";
import { formatMonth } from "./months";
import { barsOf, measures, sumOf, type Usage, type UsageKey } from "./usage_series";

export const keyTitles = new Map<UsageKey, string>([
  ["month", "Month"],
  ["project", "Project"],
  ["user", "User"],
  ["pool", "Pool"],
]);

export function UsageReport({ list: { usage, groupBy, total } }: { list: Schema<"UsageList"> }) {
  const url = useUrlState();
  const [measure, title] =
    measures.find(([name]) => name === url.get("measure")) ??
    measures.find(([name]) => sumOf(usage, name).value > 0) ??
    measures[0];
  const [key = "project", within] = groupBy;
  const heading = `${title} by ${groupBy.slice(0, 2).join(" and ")}`;
  const keyColumns = groupBy.map((name): Column<Usage> => ({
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
  }));
  const figureColumns = measures.map(([name, label]): Column<Usage> => ({
    title: label,
    align: "right",
    sortBy: (row) => (name === "cost" ? millionthsOf(row.cost) : row[name]),
    cell: (row) => (name === "cost" ? <Money amount={row.cost} /> : sumOf([row], name).text),
  }));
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
