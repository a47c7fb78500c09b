import type { CSSProperties } from "react";

import type { Colour, Pen } from "./pen";

export type Scheme = "light" | "dark";
type Rgb = readonly [number, number, number];

interface Palette {
  background: string;
  foreground: string;
  /** Black, red, green, yellow, blue, magenta, cyan and white, and then their bright forms. */
  colours: string[];
}

/** For logs and terminals. It repeats the theme's surface and text, since contrast is computed. */
export const palettes: Record<Scheme, Palette> = {
  light: {
    background: "#ffffff",
    foreground: "#1b1c21",
    colours: [
      ...["#1f2329", "#c4262e", "#17773a", "#8a6100", "#1f5fd0", "#9333b8", "#0b7285", "#d5d8dd"],
      ...["#646b76", "#d6333b", "#1a8442", "#996c00", "#2f6fe0", "#a445c9", "#0c7f94", "#ffffff"],
    ],
  },
  dark: {
    background: "#141519",
    foreground: "#e6e7ec",
    colours: [
      ...["#24262b", "#f2777a", "#63c97f", "#e0b555", "#72a7fa", "#cd90ee", "#56c5d6", "#c9ccd2"],
      ...["#8b919c", "#ff9698", "#86e09e", "#f2cf7c", "#9ac1ff", "#e0b0f8", "#82dceb", "#ffffff"],
    ],
  },
};

export const leastContrast = 4.6;

function fromHex(hex: string): Rgb {
  const value = parseInt(hex.slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

function toRgb(colour: Colour, palette: Palette): Rgb {
  if (typeof colour !== "number") return colour;
  const named = palette.colours[colour];
  if (named) return fromHex(named);
  const grey = 8 + (colour - 232) * 10;
  if (colour >= 232) return [grey, grey, grey];
  const level = (place: number) => {
    const step = Math.floor((colour - 16) / place) % 6;
    return step === 0 ? 0 : 55 + step * 40;
  };
  return [level(36), level(6), level(1)];
}

function luminance([red, green, blue]: Rgb): number {
  const linear = (part: number) =>
    part <= 10 ? part / 3294.6 : ((part / 255 + 0.055) / 1.055) ** 2.4;
  return 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue);
}

export function contrast(one: Rgb, other: Rgb): number {
  const ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

function mix(from: Rgb, to: Rgb, share: number): Rgb {
  const part = (i: 0 | 1 | 2) => Math.round(from[i] + (to[i] - from[i]) * share);
  return [part(0), part(1), part(2)];
}

/** The colour, made just so much darker or lighter that it can be read on `ground`. */
export function readable(colour: Rgb, ground: Rgb): Rgb {
  const pole: Rgb = luminance(ground) > 0.179 ? [0, 0, 0] : [255, 255, 255];
  for (let share = 0; share < 1; share += 0.05) {
    const tried = mix(colour, pole, share);
    if (contrast(tried, ground) >= leastContrast) return tried;
  }
  return pole;
}

export function styleOf(pen: Pen, scheme: Scheme): CSSProperties {
  const palette = palettes[scheme];
  let ink = pen.colour === undefined ? fromHex(palette.foreground) : toRgb(pen.colour, palette);
  let ground =
    pen.background === undefined ? fromHex(palette.background) : toRgb(pen.background, palette);
  if (pen.inverse) [ink, ground] = [ground, ink];
  if (pen.dim) ink = mix(ink, ground, 0.4);
  const hasGround = pen.inverse === true || pen.background !== undefined;
  return {
    color: `rgb(${readable(ink, ground).join(" ")})`,
    backgroundColor: hasGround ? `rgb(${ground.join(" ")})` : undefined,
    fontWeight: pen.bold ? 700 : undefined,
    fontStyle: pen.italic ? "italic" : undefined,
    textDecoration: `${pen.underline ? "underline " : ""}${pen.struck ? "line-through" : ""}`,
  };
}
