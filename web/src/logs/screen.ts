import { carriageReturn, EscapeReader, isContinuation, lineFeed, type Printer } from "./escapes";
import { changePen, plainPen } from "./pen";
import { overwrite, sliceSpans, type Span, widthOf } from "./spans";

export interface Row {
  /** Rows are numbered in their order, and keep their numbers when others come and go. */
  id: number;
  /** Of its first byte. */
  offset: number;
  /** Replaced, never changed. */
  spans: readonly Span[];
}

/** A longer line goes on in the next row. */
export const widestRow = 4000;
const farthestUp = 200;
const backspace = 0x08;

/** Where to begin showing bytes that were cut from the middle of a file. */
export function firstBoundary(bytes: Uint8Array): number {
  for (const end of [lineFeed, carriageReturn]) {
    const after = bytes.indexOf(end) + 1;
    if (after > 0 && after < bytes.length && (end === lineFeed || bytes[after] !== lineFeed)) {
      return after;
    }
  }
  let at = 0;
  while (at < 3 && at < bytes.length - 1 && isContinuation(bytes[at])) at++;
  return at;
}

/** The bytes from `start` to `end` of a log, as a terminal of endless height would show them. */
export class Screen implements Printer {
  rows: Row[];
  end: number;
  widest = 0;
  private cursor: Row;
  private column = 0;
  private pen = plainPen;
  /** How many rows lie above the one in which `start` falls, because the cursor went up to them. */
  private raised = 0;
  private mayRaise: boolean;
  private reader = new EscapeReader(this);

  /** In a merged log, one pod must not move the cursor into the lines of another. */
  constructor(
    public start: number,
    private readonly isMerged = false,
  ) {
    this.end = start;
    this.mayRaise = start > 0;
    this.cursor = { id: 0, offset: start, spans: [] };
    this.rows = [this.cursor];
  }

  /** Without the empty row in which the cursor waits. */
  get count(): number {
    return this.rows.length - (this.rows.at(-1)?.spans.length === 0 ? 1 : 0);
  }

  get firstId(): number {
    return this.rows[0]?.id ?? 0;
  }

  rowAt(offset: number): Row | undefined {
    const after = this.rows.findIndex((row) => row.offset > offset);
    return this.rows.at(after < 0 ? -1 : Math.max(0, after - 1));
  }

  append(bytes: Uint8Array): void {
    this.reader.read(bytes, this.end);
    this.end += bytes.length;
  }

  /** `bytes` end at `start`. Where both parts have written to a row, the later one is shown. */
  prepend(bytes: Uint8Array): void {
    const earlier = new Screen(this.start - bytes.length, this.isMerged);
    const isOverwritten = bytes.at(-1) === carriageReturn && !bytes.includes(lineFeed);
    earlier.append(isOverwritten ? bytes.subarray(-widestRow) : bytes);
    const isMidLine = earlier.column > 0 && this.raised === 0;
    const above = earlier.cursor.id - earlier.firstId - this.raised + (isMidLine ? 1 : 0);
    const added = earlier.rows.slice(0, Math.max(0, above));
    earlier.rows.slice(added.length).forEach((hidden, i) => {
      const row = this.rows[i + Math.max(0, -above)];
      if (!row) return;
      row.offset = hidden.offset;
      if (row.spans.length === 0) row.spans = hidden.spans;
    });
    for (const row of this.rows.slice(0, Math.max(0, -above))) row.offset = earlier.start;
    added.forEach((row, i) => (row.id = this.firstId - added.length + i));
    this.rows = added.concat(this.rows);
    this.raised = earlier.raised + Math.max(0, -above);
    this.start = earlier.start;
    this.mayRaise = this.start > 0;
    this.widest = Math.max(this.widest, earlier.widest);
  }

  dropFirst(count: number): void {
    const dropped = Math.min(count, this.cursor.id - this.firstId);
    if (dropped <= 0) return;
    this.rows = this.rows.slice(dropped);
    this.start = this.rows[0]?.offset ?? this.end;
    this.raised = 0;
  }

  dropLast(count: number): void {
    const first = count > 0 ? this.rows.at(-count) : undefined;
    if (!first) return;
    this.cursor = { ...first, spans: [] };
    this.rows = [...this.rows.slice(0, -count), this.cursor];
    this.end = first.offset;
    this.column = 0;
    this.pen = plainPen;
    this.reader = new EscapeReader(this);
  }

  room(offset: number): number {
    if (this.column >= widestRow) this.control(lineFeed, offset);
    return widestRow - this.column;
  }

  print(text: string): void {
    if (!text) return;
    const beneath = this.isMerged && this.column === 0 ? [] : this.cursor.spans;
    this.cursor.spans = overwrite(beneath, this.column, { text, pen: this.pen });
    this.column += text.length;
    this.widest = Math.max(this.widest, this.column);
  }

  control(byte: number, next: number): void {
    if (byte === backspace) this.column = Math.max(0, this.column - 1);
    if (byte === carriageReturn || byte === lineFeed) this.column = 0;
    if (byte !== lineFeed) return;
    if (this.cursor === this.rows.at(-1)) {
      this.rows.push({ id: this.cursor.id + 1, offset: next, spans: [] });
    }
    this.moveDown(1);
  }

  command(letter: string, parameters: string): void {
    const given = parseInt(parameters, 10) || 0;
    const count = Math.max(1, given);
    if (letter === "m") this.pen = changePen(this.pen, parameters);
    else if (this.isMerged) return;
    else if (letter === "A" || letter === "F") this.moveUp(count);
    else if (letter === "B" || letter === "E") this.moveDown(count);
    else if (letter === "C") this.column = Math.min(widestRow, this.column + count);
    else if (letter === "D") this.column = Math.max(0, this.column - count);
    else if (letter === "G") this.column = Math.min(widestRow, count - 1);
    else if (letter === "K") this.eraseInRow(given);
    // Clearing the whole screen is left out, so that a log loses nothing to it.
    else if (letter === "J" && given === 0) {
      this.eraseInRow(0);
      this.rows.length = this.cursor.id - this.firstId + 1;
    }
    if (letter === "E" || letter === "F") this.column = 0;
  }

  private eraseInRow(part: number): void {
    const { spans } = this.cursor;
    if (part === 0) this.cursor.spans = sliceSpans(spans, 0, this.column);
    else if (part === 2 || this.column + 1 >= widthOf(spans)) this.cursor.spans = [];
    else this.cursor.spans = overwrite(spans, 0, { text: " ".repeat(this.column + 1), pen: {} });
  }

  private moveUp(count: number): void {
    const lastId = this.firstId + this.rows.length - 1;
    const id = Math.max(this.cursor.id - count, lastId - farthestUp);
    while (this.mayRaise && id < this.firstId) {
      this.rows.unshift({ id: this.firstId - 1, offset: this.start, spans: [] });
      this.raised++;
    }
    this.cursor = this.rows[Math.max(0, id - this.firstId)] ?? this.cursor;
  }

  private moveDown(count: number): void {
    const index = Math.min(this.rows.length - 1, this.cursor.id - this.firstId + count);
    this.cursor = this.rows[index] ?? this.cursor;
  }
}
