import { type Pen, plainPen } from "./pen";

export interface Span {
  readonly text: string;
  readonly pen: Pen;
}

export function textOf(spans: readonly Span[]): string {
  return spans.map((span) => span.text).join("");
}

export function widthOf(spans: readonly Span[]): number {
  return spans.reduce((sum, span) => sum + span.text.length, 0);
}

export function sliceSpans(spans: readonly Span[], from: number, to = Infinity): Span[] {
  const kept: Span[] = [];
  let at = 0;
  for (const { text, pen } of spans) {
    if (at >= to) break;
    const part = text.slice(Math.max(0, from - at), to - at);
    if (part) kept.push({ text: part, pen });
    at += text.length;
  }
  return kept;
}

/** The spans with `span` written over them, from `column` on. */
export function overwrite(spans: readonly Span[], column: number, span: Span): Span[] {
  const width = widthOf(spans);
  if (column === 0 && span.text.length >= width) return [span];
  const head = column >= width ? [...spans] : sliceSpans(spans, 0, column);
  if (column > width) head.push({ text: " ".repeat(column - width), pen: plainPen });
  const last = head.at(-1);
  if (last?.pen === span.pen) head[head.length - 1] = { ...last, text: last.text + span.text };
  else head.push(span);
  const end = column + span.text.length;
  return end < width ? head.concat(sliceSpans(spans, end)) : head;
}

/** Only ASCII letters have a case, as in the server's search; so the length does not change. */
export function foldCase(text: string): string {
  return text.replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase());
}

/** The spans in parts, of which every other one, from the second, is an occurrence of `sought`. */
export function splitAtMatches(spans: readonly Span[], sought: string): (readonly Span[])[] {
  if (!sought) return [spans];
  const text = foldCase(textOf(spans));
  const folded = foldCase(sought);
  const parts: Span[][] = [];
  let from = 0;
  for (let at = text.indexOf(folded); at >= 0; at = text.indexOf(folded, from)) {
    parts.push(sliceSpans(spans, from, at), sliceSpans(spans, at, at + folded.length));
    from = at + folded.length;
  }
  return [...parts, sliceSpans(spans, from)];
}
