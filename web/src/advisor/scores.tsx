import type { Schema } from "../api/types";
import type { Column } from "../ui/data_table";
import classes from "./advisor.module.css";

type Option = Schema<"HardwareOption">;

export const scoreTitles = [
  ["performance", "Performance"],
  ["maturity", "Maturity"],
  ["value", "Value"],
  ["sustainability", "Sustainability"],
] as const;

export function NoData({ why }: { why?: string }) {
  return (
    <span className={classes.noData} title={why}>
      no data
    </span>
  );
}

interface Props {
  value: number | null;
  /** It was compared at a size that is not the job's. */
  isRough?: boolean;
  why?: string;
}

/** From 0 to 100. */
export function Score({ value, isRough, why }: Props) {
  if (value === null) return <NoData why={why} />;
  return (
    <span
      className={classes.score}
      title={isRough ? "Compared at another size than the job's" : undefined}
    >
      {isRough && <span className={classes.under}>≈</span>}
      {Math.round(value)}
      <span className={classes.bar} aria-hidden>
        <span style={{ width: `${value}%` }} />
      </span>
    </span>
  );
}

/** The four scores, for rows that may have an option. */
export function scoreColumns<Row>(optionOf: (row: Row) => Option | undefined): Column<Row>[] {
  return scoreTitles.map(([key, title]) => ({
    title,
    align: "right",
    width: 92,
    cell: (row) => {
      const option = optionOf(row);
      if (!option) return null;
      const isOfSpeed = key === "performance" || key === "value";
      const figures = isOfSpeed
        ? [option.speed]
        : key === "maturity"
          ? [option.maturity]
          : [option.watts, option.carbonIntensity];
      return (
        <Score
          value={option.scores[key]}
          isRough={isOfSpeed && option.otherScale}
          why={figures.find(({ value }) => value === null)?.note}
        />
      );
    },
  }));
}
