import { shellLine } from "../format/shell";

const isCommand = (field: string) => /(^|\.)(command|args)$/.test(field);

/** Each value that a part of a spec sets, under its field's name, such as "resources.gpus". */
export function settingsOf(value: unknown, field = ""): [string, string][] {
  if (value === null || value === undefined) return [];
  if (typeof value === "string") return [[field, value]];
  if (typeof value !== "object") return [[field, JSON.stringify(value)]];
  if (!Array.isArray(value)) {
    return Object.entries(value).flatMap(([key, part]) =>
      settingsOf(part, field ? `${field}.${key}` : key),
    );
  }
  if (value.some((item) => typeof item === "object")) {
    return value.flatMap((item, place) => settingsOf(item, `${field}[${place}]`));
  }
  const words = value.map(String);
  return words.length > 0 ? [[field, isCommand(field) ? shellLine(words) : words.join(", ")]] : [];
}
