import { api, dataOf, type Reply } from "../api/client";
import { queryText } from "../api/passes";
import type { Schema } from "../api/types";

export type Extent = { offset: number; length: number } | { tailBytes: number };
export type Direction = { offset: number } | { before: number };

export interface Piece {
  offset: number;
  bytes: Uint8Array<ArrayBuffer>;
  /** Of the whole. */
  size: number;
}

export interface Flow {
  size: number;
  /** They end when nothing more will be written, and throw if the connection is cut. */
  chunks: AsyncIterable<Uint8Array>;
}

/** A log or a file, which may be growing. */
export interface TextSource {
  read(extent: Extent, signal: AbortSignal): Promise<Piece>;
  follow(offset: number, signal: AbortSignal): Promise<Flow>;
  search(text: string, from: Direction, signal: AbortSignal): Promise<Schema<"MatchList">>;
  /** Only a merged log has this. Nothing before `floor` can be read, and `isCut` if more exists. */
  readonly merged?: { floor: number; isCut: boolean };
}

export interface LogChoice {
  attempt: number;
  pod?: string;
  container?: string;
}

export async function* chunksOf({ body }: Response): AsyncIterable<Uint8Array> {
  const reader = body?.getReader();
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    yield next.value;
  }
}

type Part = Extent | { offset: number; follow: true };

function sourceOf(
  get: (part: Part, signal: AbortSignal) => Reply<unknown>,
  search: TextSource["search"],
): TextSource {
  const sizeOf = (response: Response) => Number(response.headers.get("Drover-Size"));
  return {
    async read(extent, signal) {
      const { response } = await get(extent, signal);
      const bytes = new Uint8Array(await response.arrayBuffer());
      return {
        offset: Number(response.headers.get("Drover-Offset")),
        bytes,
        size: sizeOf(response),
      };
    },
    async follow(offset, signal) {
      const { response } = await get({ offset, follow: true }, signal);
      return { size: sizeOf(response), chunks: chunksOf(response) };
    },
    search,
  };
}

export const matchesAtOnce = 500;

export function logSource(id: string, choice: LogChoice): TextSource {
  return sourceOf(
    (part, signal) =>
      api.GET("/api/v1/workloads/{id}/logs", {
        params: { path: { id }, query: { ...choice, ...part } },
        parseAs: "stream",
        signal,
      }),
    (search, from, signal) =>
      dataOf(
        api.GET("/api/v1/workloads/{id}/logs/matches", {
          params: { path: { id }, query: { ...choice, ...from, search, limit: matchesAtOnce } },
          signal,
        }),
      ),
  );
}

export function fileSource(id: string, path: string): TextSource {
  return sourceOf(
    (part, signal) =>
      api.GET("/api/v1/workloads/{id}/files/content", {
        params: { path: { id }, query: { path, ...part } },
        querySerializer: queryText,
        parseAs: "stream",
        signal,
      }),
    (search, from, signal) =>
      dataOf(
        api.GET("/api/v1/workloads/{id}/files/matches", {
          params: { path: { id }, query: { path, ...from, search, limit: matchesAtOnce } },
          querySerializer: queryText,
          signal,
        }),
      ),
  );
}
