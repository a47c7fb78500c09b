import { Group, VisuallyHidden } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { sentence } from "../api/errors";
import type { Schema } from "../api/types";
import { ChartGrid, ChartPanel } from "../charts/chart_panel";
import { LineChart, type Along } from "../charts/line_chart";
import { linearScale } from "../charts/scales";
import { ScatterChart } from "../charts/scatter_chart";
import { count, percent, seconds as secondsUnit } from "../charts/units";
import { counted, formatMoney, formatNumber, formatPercent } from "../format/quantities";
import { formatDuration } from "../format/time";
import { DataTable } from "../ui/data_table";
import { Prose } from "../ui/prose";
import { Status, Tag, type Tone } from "../ui/status";
import classes from "./advisor.module.css";

type Profile = Schema<"Profile">;
type Point = Schema<"ProfilePoint">;

export const axisNouns = { gpus: "GPU", cpus: "CPU", nodes: "node" };
const costTitles = { credits: "Credits", "gpu-hours": "GPU-hours", "cpu-hours": "CPU-hours" };
const tones: Partial<Record<Point["state"], Tone>> = {
  Pending: "wait",
  Running: "busy",
  Measured: "good",
  Failed: "bad",
  Refused: "bad",
};

export function pointName({ varies }: Profile, { pool, size }: Point): string {
  return varies && size !== null ? `${pool}, ${counted(size, axisNouns[varies])}` : pool;
}

export function ProfileStatus({ runs }: Pick<Profile, "runs">) {
  const { total, completed, pending, running, failed } = runs;
  const tone =
    pending + running > 0 ? "busy" : completed === total ? "good" : failed > 0 ? "bad" : "plain";
  return (
    <Status tone={tone}>
      {completed} of {counted(total, "run")} completed
    </Status>
  );
}

function costText({ costBasis }: Profile, { cost, resourceHours }: Point): string | null {
  if (costBasis === "credits") return cost && formatMoney(cost);
  return resourceHours === null ? null : formatNumber(resourceHours, resourceHours < 0.1 ? 5 : 2);
}

export function Charts({ profile }: { profile: Profile }) {
  const { points, varies, costBasis } = profile;
  const costTitle = costTitles[costBasis];
  const placed = points.flatMap((point) => {
    if (point.seconds === null) return [];
    const rows: [string, string][] = [
      ["Time", formatDuration(point.seconds)],
      [costTitle, costText(profile, point) ?? ""],
    ];
    // A float is exact enough for a place on the screen.
    const y = Number(costBasis === "credits" ? point.cost : point.resourceHours);
    return {
      x: point.seconds,
      y,
      rows,
      label: pointName(profile, point),
      front: point.pareto === true,
    };
  });
  if (placed.length === 0) return null;
  const sizes = [...new Set(points.flatMap(({ size }) => size ?? []))].sort((a, b) => a - b);
  const lines = [...new Set(points.map(({ pool }) => pool))].map((name) => ({
    name,
    values: sizes.map((size) => {
      const efficiency = points.find(
        (point) => point.pool === name && point.size === size,
      )?.efficiency;
      return efficiency == null ? null : efficiency * 100;
    }),
  }));
  const noun = axisNouns[varies ?? "gpus"];
  const along: Along = {
    title: `${noun}s`.replace(/^n/, "N"),
    scale: (min, max) => linearScale(min, max, count, Math.min(max - min, 6)),
    format: (size) => counted(size, noun),
  };
  return (
    <ChartGrid>
      <ChartPanel title="Time against cost" note="The line joins those that none beats in both">
        <ScatterChart
          label="Time against cost"
          x={{ title: "Time", unit: secondsUnit, zero: true }}
          y={{ title: costTitle, zero: true }}
          points={placed}
        />
      </ChartPanel>
      {varies && sizes.length > 1 && (
        <ChartPanel title="Scaling efficiency" note="100% is perfect">
          <LineChart
            label="Scaling efficiency"
            unit={percent}
            xs={sizes}
            lines={lines}
            along={along}
            height={236}
          />
        </ChartPanel>
      )}
    </ChartGrid>
  );
}

export function Points({ profile }: { profile: Profile }) {
  const trouble = ({ refusal, runs, state }: Point) =>
    refusal ?? (state === "Measured" ? undefined : runs.find(({ reason }) => reason)?.message);
  return (
    <DataTable
      label="Points"
      rows={profile.points}
      rowKey={(point) => pointName(profile, point)}
      columns={[
        {
          title: "Point",
          cell: (point) => (
            <Group gap={6} wrap="nowrap">
              {pointName(profile, point)}
              {point.pareto && <Tag tone="busy">Pareto</Tag>}
            </Group>
          ),
        },
        {
          title: "State",
          wrap: true,
          cell: (point) => (
            <>
              <Status tone={tones[point.state]}>{point.state}</Status>
              <div className={classes.under}>
                <Prose text={sentence(trouble(point) ?? "")} />
              </div>
            </>
          ),
        },
        {
          title: "Time",
          align: "right",
          cell: ({ seconds }) => (seconds === null ? null : formatDuration(seconds)),
        },
        {
          title: costTitles[profile.costBasis],
          align: "right",
          cell: (point) => costText(profile, point),
        },
        {
          title: "Speed-up",
          align: "right",
          cell: ({ speedup }) => speedup && `${formatNumber(speedup)}×`,
        },
        {
          title: "Efficiency",
          align: "right",
          cell: ({ efficiency }) => efficiency && formatPercent(efficiency),
        },
        {
          title: "Workloads",
          align: "right",
          cell: ({ runs }) => (
            <Group gap={8} justify="flex-end">
              {runs.map(({ workload }) => (
                <Link key={workload} to="/workloads/$id" params={{ id: String(workload) }}>
                  <VisuallyHidden>Workload </VisuallyHidden>
                  {workload}
                </Link>
              ))}
            </Group>
          ),
        },
      ]}
    />
  );
}
