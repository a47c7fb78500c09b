/** An index into the 256 colours of a terminal, or red, green and blue. */
export type Colour = number | readonly [number, number, number];

/** How text is drawn. A pen never changes, so spans may share one. */
export interface Pen {
  readonly colour?: Colour;
  readonly background?: Colour;
  readonly bold?: boolean;
  readonly dim?: boolean;
  readonly italic?: boolean;
  readonly underline?: boolean;
  readonly inverse?: boolean;
  readonly struck?: boolean;
}

export const plainPen: Pen = {};

const switches: Partial<Record<number, Pen>> = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  7: { inverse: true },
  9: { struck: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  27: { inverse: false },
  29: { struck: false },
  39: { colour: undefined },
  49: { background: undefined },
};

/** Takes `5;N` or `2;R;G;B` off the front of `codes`. */
function takeColour(codes: string[]): Colour | undefined {
  const take = () => Math.min(255, parseInt(codes.shift() ?? "", 10) || 0);
  const kind = take();
  if (kind === 5) return take();
  return kind === 2 ? [take(), take(), take()] : undefined;
}

/** The pen after the sequence `ESC [ parameters m`. */
export function changePen(pen: Pen, parameters: string): Pen {
  const codes = parameters.split(";");
  while (codes.length > 0) {
    const [first, ...parts] = (codes.shift() ?? "").split(":");
    const code = Number(first);
    // The form with colons may name a colour space before red.
    if (parts.length > 4) parts.splice(1, 1);
    if (code === 0) pen = plainPen;
    else if (code === 38 || code === 48 || code === 58) {
      const colour = takeColour(parts.length > 0 ? parts : codes);
      if (code === 38) pen = { ...pen, colour };
      if (code === 48) pen = { ...pen, background: colour };
    } else if (code === 4 && parts[0] === "0") pen = { ...pen, underline: false };
    else if (code >= 30 && code <= 37) pen = { ...pen, colour: code - 30 };
    else if (code >= 40 && code <= 47) pen = { ...pen, background: code - 40 };
    else if (code >= 90 && code <= 97) pen = { ...pen, colour: code - 82 };
    else if (code >= 100 && code <= 107) pen = { ...pen, background: code - 92 };
    else if (switches[code]) pen = { ...pen, ...switches[code] };
  }
  return pen;
}
