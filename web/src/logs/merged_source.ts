import { api } from "../api/client";
import { carriageReturn, lineFeed } from "./escapes";
import { Screen } from "./screen";
import { foldCase, textOf } from "./spans";
import {
  chunksOf,
  type Direction,
  type Extent,
  type LogChoice,
  type TextSource,
} from "./text_source";

const mostKept = 4 << 20;
const linesAtFirst = 8000;

/**
 * Every pod's latest lines. Their order is the one in which the server read them, and would differ
 * another time, so this keeps what has come and answers from that.
 */
export class MergedSource implements TextSource {
  readonly merged = { floor: 0, isCut: false };
  private readonly kept = new Uint8Array(2 * mostKept);
  private length = 0;
  /** How far each pod's own log has come. */
  private offsets?: number[];

  constructor(
    private readonly id: string,
    private readonly choice: LogChoice,
    private readonly podCount: number,
  ) {}

  read(extent: Extent) {
    const { floor } = this.merged;
    const size = floor + this.length;
    const asked = "tailBytes" in extent ? size - extent.tailBytes : extent.offset;
    const end = "tailBytes" in extent ? size : Math.min(size, asked + extent.length);
    const offset = Math.max(floor, asked);
    const bytes = this.kept.slice(offset - floor, Math.max(offset, end) - floor);
    return Promise.resolve({ offset, bytes, size });
  }

  async follow(offset: number, signal: AbortSignal) {
    const from = this.offsets
      ? { offsets: this.offsets.join(",") }
      : { tail: Math.ceil(linesAtFirst / this.podCount) };
    const { response } = await api.GET("/api/v1/workloads/{id}/logs", {
      params: {
        path: { id: this.id },
        query: { ...this.choice, ...from, merge: true, follow: true },
      },
      parseAs: "stream",
      signal,
    });
    const offsets = (response.headers.get("Drover-Offsets") ?? "").split(",").map(Number);
    if (!this.offsets) this.merged.isCut = offsets.some((each) => each > 0);
    this.offsets = offsets;
    const { bytes, size } = await this.read({ offset, length: Infinity });
    return { size, chunks: this.take(bytes, response, offsets) };
  }

  search(text: string, from: Direction) {
    const screen = new Screen(this.merged.floor, true);
    screen.append(this.kept.subarray(0, this.length));
    const sought = foldCase(text);
    const matches = screen.rows
      .filter(({ offset }) => ("before" in from ? offset < from.before : offset >= from.offset))
      .map(({ offset, spans }) => ({ offset, line: textOf(spans) }))
      .filter(({ line }) => foldCase(line).includes(sought));
    if ("before" in from) matches.reverse();
    return Promise.resolve({ matches, next: null, size: screen.end });
  }

  private async *take(unread: Uint8Array, response: Response, offsets: number[]) {
    yield unread;
    const count = counterOf(offsets);
    // Half a line is held back: after a cut it would go on behind a second mark of its pod.
    let held = new Uint8Array();
    for await (const chunk of chunksOf(response)) {
      const all = new Uint8Array(held.length + chunk.length);
      all.set(held);
      all.set(chunk, held.length);
      const whole = Math.max(all.lastIndexOf(lineFeed), all.lastIndexOf(carriageReturn)) + 1;
      const lines = all.length > mostKept / 4 ? all : all.subarray(0, whole);
      held = all.slice(lines.length);
      count(lines);
      this.keep(lines);
      yield lines;
    }
  }

  private keep(bytes: Uint8Array): void {
    const dropped = this.length + bytes.length > this.kept.length ? this.length - mostKept : 0;
    if (dropped > 0) {
      this.kept.copyWithin(0, dropped, this.length);
      this.length -= dropped;
      this.merged.floor += dropped;
      this.merged.isCut = true;
    }
    this.kept.set(bytes, this.length);
    this.length += bytes.length;
  }
}

/** Adds each byte of "[1] text" to the offset of its pod, but for the mark. */
function counterOf(offsets: number[]): (bytes: Uint8Array) => void {
  let mark = "";
  let rank = 0;
  let isInText = false;
  return (bytes) => {
    for (const byte of bytes) {
      if (isInText || (mark === "" && byte === lineFeed)) {
        offsets[rank] = (offsets[rank] ?? 0) + 1;
        isInText = byte !== lineFeed && byte !== carriageReturn;
      } else if (byte === 0x20) {
        [rank, mark, isInText] = [Number(mark.slice(1, -1)), "", true];
      } else mark += String.fromCharCode(byte);
    }
  };
}
