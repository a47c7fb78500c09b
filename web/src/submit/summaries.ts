// What a folded section says that it has.

import { counted } from "../format/quantities";

type Part = string | number | false | null | undefined;

export const listed = (...parts: Part[]) => parts.filter(Boolean).join(", ");

export function count(items: object | undefined, noun: string): Part {
  const { length } = Object.keys(items ?? {});
  return length > 0 && counted(length, noun);
}
