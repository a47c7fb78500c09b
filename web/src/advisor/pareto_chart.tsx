import { NativeSelect, Text } from "@mantine/core";
import type { Schema } from "../api/types";
import { ChartPanel } from "../charts/chart_panel";
import { ScatterChart } from "../charts/scatter_chart";
import { counted, formatMoney, formatNumber } from "../format/quantities";
import { useUrlState } from "../shell/url_state";
import { placeOf, termsOf } from "./option_words";
import { scoreTitles } from "./scores";

type Option = Schema<"HardwareOption">;

const scores = [...scoreTitles, ["overall", "Overall"] as const];

/** Whether no other is as cheap and as good, and better in one. */
function isOnFront(point: { x: number; y: number }, all: { x: number; y: number }[]): boolean {
  return !all.some(({ x, y }) => x <= point.x && y >= point.y && (x < point.x || y > point.y));
}

interface Props {
  /** All in this currency. */
  options: Option[];
  currency: string;
  onOpen: (option: Option) => void;
}

/** One score against price. Its line joins the options that none beats in both. */
export function ParetoChart({ options, currency, onOpen }: Props) {
  const url = useUrlState();
  const varies = ([key]: (typeof scores)[number]) =>
    new Set(options.flatMap((option) => option.scores[key] ?? []).map(Math.round)).size > 1;
  // Value has the price in it already, so it says least against price.
  const telling = scores
    .filter(varies)
    .sort(([a], [b]) => Number(a === "value") - Number(b === "value"));
  const [key, title] =
    scores.find(([name]) => name === url.get("score")) ?? telling[0] ?? scoreTitles[0];
  const placed = options.flatMap((option) => {
    const y = option.scores[key];
    // A float is exact enough for a place on the screen. The text beside it is exact.
    return y === null ? [] : { option, x: Number(option.price.value), y };
  });
  const points = placed.map(({ option, x, y }) => {
    const rows: [string, string][] = [
      ["Hardware", termsOf(option)],
      ["An hour", `${formatMoney(option.price.value)} ${currency}`],
      [title, formatNumber(y, 0)],
    ];
    const front = isOnFront({ x, y }, placed);
    const label = option.pool || (front ? `${option.architecture} ${option.region}` : undefined);
    return { option, name: placeOf(option), x, y, rows, front, label };
  });
  const left = options.length - placed.length;
  return (
    <ChartPanel
      title={`Pareto front, in ${currency}`}
      note={left > 0 ? `${counted(left, "option")} with no data left out` : undefined}
      actions={
        <NativeSelect
          aria-label={`Score against ${currency}`}
          data={scores.map(([value, label]) => ({ value, label }))}
          value={key}
          onChange={(event) => url.set({ score: event.currentTarget.value }, { replace: true })}
        />
      }
    >
      {points.length > 0 ? (
        <ScatterChart
          label={`${title} against price in ${currency}`}
          x={{ title: `An hour, in ${currency}`, zero: true }}
          y={{ title, zero: true }}
          points={points}
          height={280}
          onPick={({ option }) => onOpen(option)}
        />
      ) : (
        <Text c="dimmed" ta="center" py="xl">
          No option has data for this score.
        </Text>
      )}
    </ChartPanel>
  );
}
