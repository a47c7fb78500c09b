import type { Schema } from "../api/types";
import type { HeldGpu } from "../details/held_gpus";

export type Node = Schema<"NodeReport">;

export const cardStates = {
  free: "Free",
  allocated: "Allocated",
  partial: "Partly allocated",
  idle: "Idle",
  drained: "Drained",
} as const;

export type CardState = keyof typeof cardStates;

export interface Card {
  gpu: Schema<"GpuReport">;
  state: CardState;
  /** From 0 to 1. */
  share: number;
  /** Those that the caller may see. */
  holds: HeldGpu[];
  /** False where a cluster picks the cards, so that this one only stands for one of them. */
  isExact: boolean;
}

/** `held` are those on this node. */
export function cardsOf(node: Node, held: readonly HeldGpu[]): Card[] {
  const unnumbered = held.filter(({ index }) => index === null);
  const numbered = node.gpus.reduce((sum, gpu) => sum + gpu.allocated, 0);
  let unplaced = Math.round(node.allocated.gpus - numbered);
  return node.gpus.map((gpu) => {
    const isExact = gpu.allocated > 0 || unplaced-- <= 0;
    const share = isExact && !gpu.foreignProcess ? gpu.allocated : 1;
    const own = isExact ? held.filter(({ index }) => index === gpu.index) : unnumbered.splice(0, 1);
    // The two lists are read at different moments.
    const holds = share > 0 ? own : [];
    const state = (): CardState => {
      if (share === 0) return node.drain || node.outage ? "drained" : "free";
      const idle = holds.reduce((sum, hold) => sum + (hold.idleSince ? hold.allocated : 0), 0);
      if (idle > share - 0.0005) return "idle";
      return share < 1 ? "partial" : "allocated";
    };
    return { gpu, state: state(), share, holds, isExact };
  });
}

/** In percent; null if nothing measures it. Those who share a card may each report all of it. */
export function utilizationOf({ holds }: Card): number | null {
  const readings = holds.flatMap(({ utilization }) => utilization ?? []);
  return readings.length > 0 ? Math.max(...readings) : null;
}
