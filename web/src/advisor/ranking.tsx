import { Button, Group } from "@mantine/core";
import type { Schema } from "../api/types";
import { counted, formatMoney } from "../format/quantities";
import { formatDuration } from "../format/time";
import { DataTable } from "../ui/data_table";
import { Section } from "../ui/page";
import { Tag } from "../ui/status";
import classes from "./advisor.module.css";
import { formatMass, placeOf, termsOf } from "./option_words";
import { NoData, Score, scoreColumns } from "./scores";

type Option = Schema<"HardwareOption">;

interface Props {
  ranking: Schema<"OptionRanking">;
  onOpen: (option: Option) => void;
  onShowAll: () => void;
}

export function Ranking({ ranking, onOpen, onShowAll }: Props) {
  const { options, currency, rankedBy, total } = ranking;
  const hasTimes = options.some(({ seconds }) => seconds.value !== null);
  const money = (amount: string | null, option: Option) =>
    amount === null ? <NoData /> : formatMoney(amount) + (currency ? "" : ` ${option.currency}`);
  const title = currency ? `Priced in ${currency}` : "All options";
  return (
    <Section
      title={title}
      note={`Ranked by ${rankedBy}`}
      actions={
        total > options.length && (
          <Button variant="default" onClick={onShowAll}>
            Show all {counted(total, "option")}
          </Button>
        )
      }
    >
      <DataTable
        label={title}
        rows={options}
        rowKey={(option) => placeOf(option) + termsOf(option)}
        columns={[
          { title: "Rank", align: "right", width: 1, cell: ({ rank }) => rank },
          {
            title: "Option",
            cell: (option) => (
              <>
                <Group gap={6} wrap="nowrap">
                  <button type="button" className={classes.option} onClick={() => onOpen(option)}>
                    {placeOf(option)}
                  </button>
                  {option.pareto && <Tag tone="busy">Pareto</Tag>}
                  {option.clean && <Tag tone="good">Clean</Tag>}
                </Group>
                <div className={classes.under}>{termsOf(option)}</div>
              </>
            ),
          },
          {
            title: "An hour",
            align: "right",
            width: 96,
            cell: (option) => money(option.price.value, option),
          },
          hasTimes && {
            title: "Time",
            align: "right",
            width: 92,
            cell: ({ seconds }) =>
              seconds.value === null ? (
                <NoData why={seconds.note} />
              ) : (
                formatDuration(seconds.value)
              ),
          },
          hasTimes && {
            title: "Cost",
            align: "right",
            width: 96,
            cell: (option) => money(option.cost, option),
          },
          {
            title: hasTimes ? "CO₂" : "CO₂ an hour",
            align: "right",
            width: 92,
            cell: (option) => {
              const grams = hasTimes ? option.co2Grams : option.co2GramsPerHour;
              return grams === null ? <NoData /> : formatMass(grams);
            },
          },
          ...scoreColumns((option: Option) => option),
          options.some(({ scores }) => scores.overall !== null) && {
            title: "Overall",
            align: "right",
            width: 92,
            cell: ({ scores }) => <Score value={scores.overall} />,
          },
        ]}
      />
    </Section>
  );
}
