// Ties inputs to the fields of a request, by the names under which the server blames them.

import { ApiError, errorAt } from "../api/errors";

/** What an input needs. One that is emptied sets undefined, which leaves the field out. */
export interface Bound<Value> {
  value: Value | null | undefined;
  /** Such as "resources.gpus". */
  field: string;
  /** The server's answer to the whole request, if it was refused. */
  refusal: unknown;
  set: (value: Value | undefined) => void;
}

export interface Binding<Value> extends Bound<Value> {
  /** For a change that comes late, when `value` may be out of date. */
  update: (change: (before: Value | null | undefined) => Value | undefined) => void;
}

export type Fields<Shape> = <Key extends keyof Shape & string>(
  key: Key,
) => Binding<NonNullable<Shape[Key]>>;

export function errorOf({ refusal, field }: Pick<Bound<unknown>, "refusal" | "field">) {
  return errorAt(refusal, field);
}

/** That of a record, if it is about none of its fields. */
export function errorOfWhole({ refusal, field }: Pick<Bound<unknown>, "refusal" | "field">) {
  return refusal instanceof ApiError && refusal.detail.field === field && errorAt(refusal, field);
}

/** The fields of a record. `prefix` is the record's own name, if it is a part of another. */
export function fieldsOf<Shape extends object>(
  record: Shape,
  update: (change: (before: Shape) => Shape) => void,
  refusal: unknown,
  prefix = "",
): Fields<Shape> {
  return (key) => ({
    value: record[key] ?? undefined,
    field: prefix ? `${prefix}.${key}` : key,
    refusal,
    set: (value) => update((before) => ({ ...before, [key]: value })),
    update: (change) =>
      update((before) => ({ ...before, [key]: change(before[key] ?? undefined) })),
  });
}

/** The fields of a part, which is left out once all of them are. `empty` is always `{}`. */
export function within<Shape extends object>(
  part: Binding<Shape>,
  empty: NoInfer<Shape>,
): Fields<Shape> {
  const update = (change: (before: Shape) => Shape) =>
    part.update((before) => {
      const after = change(before ?? empty);
      return Object.values(after).some((value) => value !== undefined) ? after : undefined;
    });
  return fieldsOf(part.value ?? empty, update, part.refusal, part.field);
}

export function orNothing<List extends { length: number }>(list: List): List | undefined {
  return list.length > 0 ? list : undefined;
}
