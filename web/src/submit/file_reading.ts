// From a user's file, and those that it names, to specs that can be sent. The server reads them.

import { api, dataOf } from "../api/client";
import { ApiError } from "../api/errors";
import { rawBody } from "../api/raw_body";
import type { Schema, Spec } from "../api/types";
import { refusalAt } from "./creation";
import { blobOf } from "./file_text";
import { baseName } from "./input_files";
import { pathOf } from "./sweep_files";

export interface FileDraft {
  text?: string;
  name?: string;
  project?: string;
  inputs?: string[];
  /** What the files that a sweep names hold, by their base names. */
  tables?: Record<string, Schema<"TableReading">>;
  templates?: Record<string, Schema<"TemplateFile">>;
}

type Reading = Schema<"SpecReading">;

export async function readSpecs(
  name: string,
  text: string,
  signal?: AbortSignal,
): Promise<Reading[]> {
  const params = { query: { name } };
  return (
    await dataOf(api.POST("/api/v1/specs/read", { params, signal, ...rawBody(blobOf(text)) }))
  ).specs;
}

/** The base names of the tables and the templates that are as yet only paths. */
export function sweepFilesOf(readings: Reading[]) {
  const sweeps = readings.flatMap(({ spec }) => spec.sweep ?? []);
  return {
    tables: sweeps.flatMap(({ table }) => (typeof table === "string" ? baseName(table) : [])),
    templates: sweeps
      .flatMap(({ templates }) => templates ?? [])
      .filter((each) => typeof each === "string" || each.content == null)
      .map((each) => baseName(pathOf(each))),
  };
}

function refuseMissing(field: string, path: string): never {
  throw refusalAt(field, `the file names ${path}`, "add it under Files");
}

function withSweepFiles(sweep: Schema<"SweepSpec">, draft: FileDraft): Schema<"SweepSpec"> {
  const { table } = sweep;
  return {
    ...sweep,
    table:
      typeof table === "string"
        ? (draft.tables?.[baseName(table)]?.table ?? refuseMissing("sweep.table", table))
        : table,
    templates: sweep.templates?.map((each, place) => {
      const named = typeof each === "string" ? { path: each } : each;
      if (named.content != null) return each;
      const path = pathOf(named);
      const file = draft.templates?.[baseName(path)];
      return { ...(file ?? refuseMissing(`sweep.templates[${place}]`, path)), ...named };
    }),
  };
}

function completed(spec: Spec, draft: FileDraft): Spec {
  const uploaded = draft.inputs ?? [];
  const earlier = (spec.inputs ?? []).filter((path, place) => {
    if (path.startsWith("upload:")) return true;
    // A browser sends a directory as an archive.
    const name = baseName(path);
    const stands = (input: string) =>
      [baseName(input), baseName(input).replace(/\.(zip|tgz|tar(\.\w+)?)$/, "")].includes(name) ||
      name === ".";
    return uploaded.some(stands) ? false : refuseMissing(`inputs[${place}]`, path);
  });
  return {
    ...spec,
    project: draft.project ?? spec.project,
    inputs: [...earlier, ...uploaded],
    sweep: spec.sweep && withSweepFiles(spec.sweep, draft),
  };
}

/** The line of the field, or else of the nearest that it is a part of. */
export function lineOf(field: string, lines: Record<string, number>): number | null {
  for (let part = field; part !== ""; part = part.replace(/[.[]?[^.[]*$/, "")) {
    if (Object.hasOwn(lines, part)) return lines[part] ?? null;
  }
  return null;
}

/** Sends each in turn. A refusal gets the file's line, in place of the request's. */
export async function sendEach<T>(
  readings: Reading[],
  draft: FileDraft,
  send: (body: Spec, place: number) => Promise<T>,
): Promise<T[]> {
  const replies: T[] = [];
  for (const { spec, lines } of readings) {
    try {
      replies.push(await send(completed(spec, draft), replies.length));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const field = error.detail.field ?? "";
      const isOverridden = field === "project" && draft.project !== undefined;
      throw new ApiError(error.status, {
        ...error.detail,
        line: isOverridden ? null : lineOf(field, lines),
      });
    }
  }
  return replies;
}
