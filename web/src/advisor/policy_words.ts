import type { Schema } from "../api/types";
import { formatMoney } from "../format/quantities";

export const objectives = [
  ["cheapest", "Cheapest"],
  ["fastest", "Fastest"],
  ["best-value", "Best value"],
  ["greenest", "Greenest"],
] as const;

export const tiers = ["on-demand", "spot", "reserved"] as const;

/** "Greenest first", "Tier spot or reserved", and so on. */
export function clausesOf(policy: Schema<"PoolPolicy">): string[] {
  const { objective, pools = [], benchmark, maxPrice, patience } = policy;
  const order = objectives.find(([name]) => name === objective)?.[1];
  const among = (what: string, names: string[] = []) =>
    names.length > 0 && `${what} ${names.join(" or ")}`;
  const bound = (value: number | null | undefined, words: string) => value != null && words;
  return [
    order && `${order} first`,
    order ? among("Pool", pools) : pools.length > 0 && `Pool ${pools.join(", then ")}`,
    benchmark && `Judged by ${benchmark}`,
    among("Architecture", policy.architectures),
    among("Provider", policy.providers),
    among("Region", policy.regions),
    among("Tier", policy.tiers),
    maxPrice && `At most ${formatMoney(maxPrice)} credits an hour`,
    bound(policy.maxCarbonIntensity, `At most ${policy.maxCarbonIntensity} g CO₂/kWh`),
    bound(policy.minPerformance, `Performance of at least ${policy.minPerformance}`),
    bound(policy.minMaturity, `Maturity of at least ${policy.minMaturity}`),
    patience && `Waits ${patience} in a cluster's queue`,
  ].flatMap((clause) => clause || []);
}
