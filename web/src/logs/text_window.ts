import { lineFeed } from "./escapes";
import { persist } from "./persist";
import { firstBoundary, Screen } from "./screen";
import { widthOf } from "./spans";
import type { Extent, Piece, TextSource } from "./text_source";
import { Watched } from "./watched";

const pieceSize = 256 << 10;
const linesOfPiece = 2000;
const mostRows = 12_000;
const mostWeight = 6 << 20;
/** Text that shows as few rows, as progress bars do, is read for no longer than this unasked. */
const mostUnasked = 8 << 20;
/** A follower that is further behind leaps to the end. */
const longestLag = 2 << 20;

/** The part of a text that is held: a bounded one, which moves with its reader. */
export class TextWindow extends Watched {
  /** Nothing until the first piece has come. */
  screen?: Screen;
  size = 0;
  error?: unknown;
  /** Whether the reader stays at the end as the text grows. */
  isPinned = false;
  /** The first row in view. */
  viewId = 0;
  /** A row to bring into view; another object each time. */
  aim?: { id: number };
  flow: "none" | "opening" | "open" | "cut" | "ended" = "none";
  /** The side at which more is read only when asked for. */
  stalled?: "earlier" | "later";
  private reading?: AbortController;
  private following?: AbortController;
  private untrimmed = 0;

  constructor(readonly source: TextSource) {
    super();
  }

  get hasEarlier(): boolean {
    return (this.screen?.start ?? 0) > (this.source.merged?.floor ?? 0);
  }

  get hasLater(): boolean {
    return this.flow === "none" && (this.screen?.end ?? 0) < this.size;
  }

  /** Holds a connection only while the page can be seen, since a browser allows six. */
  open(at: "start" | "end"): () => void {
    const adapt = () => (document.hidden ? this.stopFollowing() : this.follow());
    document.addEventListener("visibilitychange", adapt);
    if (at === "end") this.showEnd();
    else this.show(0);
    return () => {
      document.removeEventListener("visibilitychange", adapt);
      this.reading?.abort();
      this.stopFollowing();
    };
  }

  look(viewId: number, isPinned: boolean): void {
    if (isPinned !== this.isPinned || (!isPinned && viewId !== this.viewId)) this.changed();
    this.viewId = viewId;
    this.isPinned = isPinned;
  }

  showEnd(): void {
    if (this.screen && !this.hasLater && !this.error) {
      this.cancelReading();
      this.look(this.viewId, true);
      this.follow();
    } else this.replace({ tailBytes: pieceSize });
  }

  show(offset: number): void {
    const at = Math.max(offset, this.source.merged?.floor ?? 0);
    if (this.screen && at >= this.screen.start && at < this.screen.end) {
      this.cancelReading();
      this.aimAt(at);
      this.follow();
    } else this.replace({ offset: Math.max(0, at - pieceSize / 2), length: pieceSize }, at);
  }

  extend(side: "earlier" | "later"): void {
    const { screen } = this;
    const hasMore = () => (side === "earlier" ? this.hasEarlier : this.hasLater);
    if (!screen || this.reading || this.error || !hasMore()) return;
    this.run(async (read) => {
      let [rows, bytes] = [0, 0];
      while (rows < 100 && bytes < mostUnasked && hasMore()) {
        const { start, end, firstId } = screen;
        const length = Math.max(pieceSize, Math.min(bytes, longestLag));
        if (side === "earlier") {
          const offset = Math.max(0, start - length);
          const piece = around(await read({ offset, length: start - offset }), start);
          if (piece.offset + piece.bytes.length === screen.start) screen.prepend(piece.bytes);
          rows += Math.max(0, firstId - screen.firstId);
        } else {
          const piece = await read({ offset: end, length });
          rows -= screen.rows.length;
          screen.append(piece.bytes.subarray(0, endOfLines(piece.bytes, 0)));
          rows += screen.rows.length;
        }
        bytes += length;
        this.trim(screen);
      }
      this.stalled = bytes >= mostUnasked && hasMore() ? side : undefined;
    });
  }

  private aimAt(offset: number): void {
    this.aim = { id: this.screen?.rowAt(offset)?.id ?? 0 };
    this.look(this.aim.id, false);
    this.changed();
  }

  /** With no `offset` to show, it shows the end. */
  private replace(extent: Extent, offset?: number): void {
    this.stopFollowing();
    this.run(async (read) => {
      const piece = around(await read(extent), offset ?? Infinity);
      this.stopFollowing();
      this.screen = new Screen(piece.offset, this.source.merged !== undefined);
      this.screen.append(piece.bytes);
      this.error = this.stalled = this.aim = undefined;
      this.isPinned = offset === undefined;
      if (offset !== undefined) this.aimAt(offset);
    });
  }

  private cancelReading(): void {
    this.reading?.abort();
    this.reading = undefined;
  }

  private run(task: (read: (extent: Extent) => Promise<Piece>) => Promise<void>): void {
    this.cancelReading();
    const { signal } = (this.reading = new AbortController());
    const read = async (extent: Extent) => {
      const piece = await persist(signal, () => this.source.read(extent, signal));
      if (this.flow !== "open") this.size = piece.size;
      return piece;
    };
    const finish = (error?: unknown) => {
      if (signal.aborted) return;
      this.reading = undefined;
      this.error ??= error;
      this.follow();
      this.changed();
    };
    task(read).then(finish, finish);
  }

  private stopFollowing(): void {
    this.following?.abort();
    this.following = undefined;
    this.flow = "none";
  }

  private follow(): void {
    const { screen } = this;
    if (!screen || this.flow !== "none" || this.hasLater || this.error || document.hidden) return;
    const { signal } = (this.following = new AbortController());
    this.flow = "opening";
    persist(signal, () => this.receive(screen, signal)).catch((error: unknown) => {
      if (signal.aborted) return;
      this.stopFollowing();
      this.error = error;
      this.changed();
    });
  }

  private async receive(screen: Screen, signal: AbortSignal): Promise<void> {
    const first = screen.end;
    try {
      const { size, chunks } = await this.source.follow(first, signal);
      signal.throwIfAborted();
      this.size = size;
      this.flow = "open";
      if (size < first || size - first > longestLag) {
        this.stopFollowing();
        if (this.isPinned || size < first) this.replace({ tailBytes: pieceSize });
        return;
      }
      this.changed();
      for await (const chunk of chunks) {
        signal.throwIfAborted();
        screen.append(chunk);
        this.size = Math.max(this.size, screen.end);
        this.untrimmed += chunk.length;
        if (this.untrimmed > pieceSize / 8) this.trim(screen);
        this.changed();
        if (signal.aborted) return;
        // Only a new reply tells how far the writer has got ahead.
        if (screen.end - first > longestLag) {
          this.stopFollowing();
          this.size = screen.end;
          return this.follow();
        }
      }
      this.flow = "ended";
    } catch (error) {
      if (!signal.aborted) this.flow = "cut";
      throw error;
    } finally {
      this.changed();
    }
  }

  /** Keeps the rows that are nearest to the reader. */
  private trim(screen: Screen): void {
    const { rows } = screen;
    const viewed = this.isPinned ? Infinity : Math.max(0, this.viewId - screen.firstId);
    let first = Math.min(viewed, rows.length - 1);
    let last = first + 1;
    const weigh = (index: number) => {
      const spans = rows[index]?.spans ?? [];
      return widthOf(spans) + spans.length * 16;
    };
    for (let weight = 0; last - first < Math.min(rows.length, mostRows) && weight < mostWeight;) {
      if (first > 0) weight += weigh(--first);
      if (last < rows.length) weight += weigh(last++);
    }
    if (last < rows.length) {
      this.stopFollowing();
      screen.dropLast(rows.length - last);
    }
    screen.dropFirst(first);
    this.untrimmed = 0;
    this.follow();
    this.changed();
  }
}

function endOfLines(bytes: Uint8Array, from: number): number {
  for (let lines = 0; lines < linesOfPiece && from < bytes.length; lines++) {
    from = bytes.indexOf(lineFeed, from) + 1 || bytes.length;
  }
  return from;
}

/** The piece from a place where showing can begin, with a bounded number of lines about `offset`. */
function around(piece: Piece, offset: number): Piece {
  const { bytes } = piece;
  const middle = Math.max(0, Math.min(offset - piece.offset, bytes.length));
  let first = middle;
  for (let lines = 0; lines < linesOfPiece && first > 0; lines++) {
    first = first < 2 ? 0 : bytes.lastIndexOf(lineFeed, first - 2) + 1;
  }
  if (first === 0 && piece.offset > 0) first = firstBoundary(bytes.subarray(0, middle));
  return {
    ...piece,
    offset: piece.offset + first,
    bytes: bytes.subarray(first, endOfLines(bytes, middle)),
  };
}
