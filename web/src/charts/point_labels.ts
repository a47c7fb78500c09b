import { letterWidth, shortened } from "./scales";

interface Spot {
  x: number;
  y: number;
  label?: string;
}

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

function overlap(one: Box, other: Box): boolean {
  return (
    one.x < other.x + other.width &&
    other.x < one.x + one.width &&
    one.y < other.y + other.height &&
    other.y < one.y + one.height
  );
}

/** Boxes beside the spots, clear of all spots and each other. Earlier spots choose first, and one
 * that finds no room has no label. */
export function placeLabels(spots: readonly Spot[], width: number, height: number) {
  const taken: Box[] = spots.map(({ x, y }) => ({ x: x - 5, y: y - 5, width: 10, height: 10 }));
  return spots.flatMap(({ x, y, label }) => {
    if (!label) return [];
    const text = shortened(label, 28);
    const size = { width: text.length * letterWidth, height: 13 };
    const box = [y - 19, y - 6.5, y + 6]
      .flatMap((top) => [x + 8, x - 8 - size.width].map((left) => ({ ...size, x: left, y: top })))
      .find(
        (box) =>
          box.x >= 0 &&
          box.x + box.width <= width + 8 &&
          box.y >= -12 &&
          box.y + box.height <= height &&
          !taken.some((other) => overlap(box, other)),
      );
    if (!box) return [];
    taken.push(box);
    return [{ ...box, text, isLeft: box.x < x }];
  });
}
