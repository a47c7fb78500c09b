// Where the cards of a tree go. Children that do not fit side by side wrap into further rows, so
// that hundreds of pods make a diagram that is long, and no wider than its window.

import type { Part } from "./parts";

const [cardWidth, endpointWidth, endpointHeight] = [184, 224, 56];
const [fullHeight, plainHeight] = [136, 56];
const [gap, drop, gutter] = [14, 36, 16];

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export type Card = Box & { part: Part };

export interface Layout {
  /** Parents come before their children. */
  cards: Card[];
  endpoints: Box[];
  /** An SVG path of all the connecting lines. */
  lines: string;
  width: number;
  height: number;
}

interface Block {
  part: Part;
  rows: Block[][];
  width: number;
}

const widthOf = (row: Block[]) => row.reduce((sum, { width }) => sum + width + gap, -gap);

function measure(part: Part, room: number): Block {
  const rows: Block[][] = [];
  // A few siblings stay side by side, if that leaves the widest room for two columns.
  const siblings = Math.max(0, part.children.filter(({ holds }) => holds).length - 1);
  const beside = room - gutter - siblings * (cardWidth + gap);
  const own = beside >= 2 * (cardWidth + gutter) ? beside : room - gutter;
  for (const child of part.children.map((each) => measure(each, own))) {
    const row = rows.at(-1);
    if (row && widthOf([...row, child]) <= room - gutter) row.push(child);
    else rows.push([child]);
  }
  const inset = rows.length > 1 ? gutter : 0;
  return { part, rows, width: Math.max(cardWidth, inset + Math.max(0, ...rows.map(widthOf))) };
}

export function layOut(root: Part, endpointCount: number, room: number): Layout {
  const cards: Card[] = [];
  const lines: string[] = [];

  const addCard = (part: Part, x: number, y: number): Card => {
    const card = { part, x, y, width: cardWidth, height: part.holds ? fullHeight : plainHeight };
    cards.push(card);
    return card;
  };
  const centreOf = (block: Block, left: number) => {
    const inset = block.rows.length > 1 ? gutter : 0;
    return left + (block.width + inset) / 2;
  };

  /** Puts a block's rows beneath `top`, and gives where they end. */
  const addRows = (block: Block, parent: Box, left: number, top: number): number => {
    const stem = parent.x + cardWidth / 2;
    const wraps = block.rows.length > 1;
    let bottom = top;
    let lastRail = top;
    for (const row of block.rows) {
      const [rail, y] = [bottom + drop / 2, bottom + drop];
      const isFirst = bottom === top;
      if (isFirst) lines.push(`M${stem} ${parent.y + parent.height}V${rail}`);
      else lines.push(`M${left} ${lastRail}V${rail}`);
      lastRail = rail;
      const joints = [...(isFirst ? [stem] : []), ...(wraps ? [left] : [])];
      let x = wraps ? left + gutter : left + (block.width - widthOf(row)) / 2;
      for (const child of row) {
        const centre = centreOf(child, x);
        const card = addCard(child.part, centre - cardWidth / 2, y);
        joints.push(centre);
        lines.push(`M${centre} ${rail}V${y}`);
        bottom = Math.max(bottom, addRows(child, card, x, y + card.height));
        x += child.width + gap;
      }
      lines.push(`M${Math.min(...joints)} ${rail}H${Math.max(...joints)}`);
    }
    return bottom;
  };

  const block = measure(root, room);
  const headWidth = endpointCount > 0 ? cardWidth + drop + endpointWidth : cardWidth;
  // The root leaves the centre only to make room for the endpoints.
  const latest = Math.max(0, Math.max(room, block.width) - headWidth);
  const head = addCard(root, Math.min(centreOf(block, 0) - cardWidth / 2, latest), 0);
  const stack = endpointCount * (endpointHeight + gap) - gap;
  const endpoints = Array.from({ length: endpointCount }, (_, place) => ({
    x: head.x + cardWidth + drop,
    y: Math.max(0, (head.height - stack) / 2) + place * (endpointHeight + gap),
    width: endpointWidth,
    height: endpointHeight,
  }));
  for (const { x, y, height } of endpoints) {
    lines.push(`M${x - drop} ${head.height / 2}H${x - drop / 2}V${y + height / 2}H${x}`);
  }
  const height = addRows(block, head, 0, Math.max(head.height, stack));
  const width = Math.max(block.width, head.x + headWidth);
  return { cards, endpoints, lines: lines.join(""), width, height };
}
