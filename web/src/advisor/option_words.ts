import type { Schema } from "../api/types";
import { formatMoney, formatNumber } from "../format/quantities";
import { formatDuration } from "../format/time";

type Option = Schema<"HardwareOption">;

export function placeOf({ pool, provider, machine, machines }: Option): string {
  return pool || `${provider} ${machine}${machines > 1 ? ` × ${machines}` : ""}`;
}

export function termsOf({ pool, architecture, region, tier, term }: Option): string {
  return [pool && "Pool", architecture, region, `${tier} ${term}`.trim()]
    .filter(Boolean)
    .join(" · ");
}

export function formatMass(grams: number): string {
  return grams < 1000
    ? `${formatNumber(grams, grams < 10 ? 2 : 0)} g`
    : `${formatNumber(grams / 1000, 1)} kg`;
}

export function citationOf({ source, date }: Schema<"Citation">): string {
  return `${source} (${date || "undated"})`;
}

/** Each figure that an option rests on. One with no data has no text. */
export function figuresOf(option: Option) {
  const row = (name: string, figure: Schema<"Figure">, format: (value: number) => string) => ({
    ...figure,
    name,
    text: figure.value === null ? null : format(figure.value),
  });
  return [
    {
      ...option.price,
      name: "Price",
      text: `${formatMoney(option.price.value)} ${option.currency} an hour`,
    },
    row("Speed", option.speed, (value) => formatNumber(value, 3)),
    row("Time", option.seconds, formatDuration),
    row("Power", option.watts, (value) => `${formatNumber(value, 0)} W`),
    row("Grid", option.carbonIntensity, (value) => `${formatNumber(value, 1)} g/kWh`),
    row("Maturity", option.maturity, (value) => formatNumber(value, 0)),
  ];
}
