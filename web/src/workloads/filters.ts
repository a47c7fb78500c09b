// A filter is kept as the API's `filterBy` has it, such as "phase==Failed|Stopped".

import { formatTime } from "../format/time";

export type Operator = "==" | "!=" | "=@" | "!@" | "=^" | "=$" | ">=" | "<=" | ">" | "<";

export interface Filter {
  field: string;
  operator: Operator;
  values: string[];
}

/** What a field's values are. `choices` has each one's title. */
export type Domain =
  | { kind: "choice"; choices: Record<string, string> }
  | { kind: "text" | "time" }
  | { kind: "amount"; example: string };

export const labelPrefix = "labels.";

const words: [Operator, string][] = [
  ["==", "is"],
  ["!=", "is not"],
  ["=@", "contains"],
  ["!@", "does not contain"],
  ["=^", "starts with"],
  ["=$", "ends with"],
  [">=", "is at least"],
  ["<=", "is at most"],
  [">", "is over"],
  ["<", "is under"],
];

const timeWords: Partial<Record<Operator, string>> = { ">=": "is after", "<=": "is before" };

export const operatorsOf: Record<Domain["kind"], [Operator, ...Operator[]]> = {
  choice: ["==", "!="],
  text: ["==", "!=", "=@", "!@", "=^", "=$"],
  amount: [">=", "<=", ">", "<", "==", "!="],
  time: [">=", "<="],
};

export function operatorText(operator: Operator, domain?: Domain): string {
  return (domain?.kind === "time" && timeWords[operator]) || (new Map(words).get(operator) ?? "");
}

export function parseFilter(text: string): Filter | undefined {
  const field = /^[^=!<>]+/.exec(text)?.[0] ?? "";
  const rest = text.slice(field.length);
  const operator = words.find(([sign]) => rest.startsWith(sign))?.[0];
  if (!field || !operator) return undefined;
  return { field, operator, values: rest.slice(operator.length).split("|") };
}

export function spellFilter({ field, operator, values }: Filter): string {
  return field + operator + values.join("|");
}

export function valuesText({ values }: Filter, domain?: Domain): string {
  const titles = new Map(domain?.kind === "choice" ? Object.entries(domain.choices) : []);
  const isTime = (value: string) => domain?.kind === "time" && !Number.isNaN(Date.parse(value));
  return values
    .map((value) => titles.get(value) ?? (isTime(value) ? formatTime(value) : value))
    .join(" or ");
}
