import { usePools } from "../api/reads";
import type { Schema } from "../api/types";
import type { Fields } from "../ui/binding";
import { ChoicesField, NumberField, TextField, WordsField } from "../ui/fields";
import classes from "./advisor.module.css";
import { tiers } from "./policy_words";

interface Props {
  field: Fields<Schema<"PoolPolicy">>;
  /** What `maxPrice` is in. */
  currency: string;
  /** Their names are offered. */
  options?: Schema<"HardwareOption">[];
}

export const constraints = [
  "pools",
  "architectures",
  "providers",
  "regions",
  "tiers",
  "benchmark",
  "maxPrice",
  "maxCarbonIntensity",
  "minPerformance",
  "minMaturity",
] as const;

/** What advice is filtered by, and a policy binds to. */
export function ConstraintFields({ field, currency, options = [] }: Props) {
  const pools = usePools().data?.pools ?? [];
  const known = (key: "architecture" | "provider" | "region") =>
    [...new Set(options.map((option) => option[key]))].filter(Boolean).sort();
  return (
    <div className={classes.constraints}>
      <ChoicesField
        bind={field("pools")}
        label="Pools"
        placeholder="Any"
        choices={pools.map(({ name }) => name)}
      />
      <WordsField
        bind={field("architectures")}
        label="Architectures"
        placeholder="Any"
        known={known("architecture")}
      />
      <WordsField
        bind={field("providers")}
        label="Providers"
        placeholder="Any"
        known={known("provider")}
      />
      <WordsField
        bind={field("regions")}
        label="Regions"
        placeholder="Any"
        known={known("region")}
      />
      <ChoicesField bind={field("tiers")} label="Tiers" placeholder="Any" choices={tiers} />
      <TextField bind={field("benchmark")} label="Benchmark or profile" placeholder="All of them" />
      <TextField
        bind={field("maxPrice")}
        label="Highest price"
        placeholder={`In ${currency} an hour`}
      />
      <NumberField
        bind={field("maxCarbonIntensity")}
        label="Highest carbon intensity"
        placeholder="In g CO₂/kWh"
      />
      <NumberField
        bind={field("minPerformance")}
        label="Lowest performance"
        placeholder="0 to 100"
      />
      <NumberField bind={field("minMaturity")} label="Lowest maturity" placeholder="0 to 100" />
    </div>
  );
}
