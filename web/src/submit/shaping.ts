// What a form's kind makes of its fields. A draft keeps those of every kind that it has been.

import type { Schema, Spec } from "../api/types";
import type { FormKind } from "./kinds";

type Software = Schema<"Software">;

export function kindOf(spec: Spec): FormKind {
  return spec.sweep ? "sweep" : (spec.type ?? "batch");
}

export function entryOf(software: string | undefined, entries: Software[]): Software | undefined {
  return entries.find(({ name }) => name === software?.split(":")[0]);
}

/** Whatever runs to an end can be a batch job, a training or a sweep. */
export function suits(entry: Software, kind: FormKind): boolean {
  const family = (type = "batch") => (type === "workspace" || type === "inference" ? type : "job");
  return family(entry.type) === family(kind);
}

/** The model servers are told what to serve by the variable MODEL. */
export function takesModel(entry?: Software): boolean {
  return /\$\{?MODEL\b/.test(JSON.stringify([entry?.script, entry?.command]));
}

export function specFor(kind: FormKind, draft: Spec): Spec {
  const sweepType = draft.type === "training" ? "training" : "batch";
  return {
    ...draft,
    type: kind === "sweep" ? sweepType : kind,
    sweep: kind === "sweep" ? (draft.sweep ?? {}) : undefined,
    serving: kind === "inference" ? draft.serving : undefined,
    array: kind === "batch" || kind === "training" ? draft.array : undefined,
  };
}

export function hasProgram(spec: Spec): boolean {
  return Boolean(
    spec.command || spec.script || spec.image || spec.software || spec.distributed?.roles,
  );
}

/** The size that the advisor is asked about, with what the software adds. */
export function shapeOf(spec: Spec, entry?: Software): Schema<"JobShape"> {
  const asked = (key: "gpus" | "cpus") => spec.resources?.[key] ?? entry?.resources?.[key];
  const { gpuFraction, gpuMemory, memory = entry?.resources?.memory } = spec.resources ?? {};
  const cards = asked("gpus") ?? (gpuFraction || gpuMemory ? 1 : 0);
  return {
    gpus: Math.round(cards * (gpuFraction ?? 1) * 1000) / 1000,
    cpus: asked("cpus"),
    memory,
    gpuMemory,
    nodes: spec.distributed?.nodes ?? undefined,
  };
}
