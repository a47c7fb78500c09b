import type { Phase, Schema } from "../api/types";

/** A stretch of time in one phase, in milliseconds since the epoch. */
export interface Spell {
  phase: Phase;
  from: number;
  until: number;
}

const restful: Phase[] = ["Completed", "Failed", "Stopped", "Deleting"];

/** From changes of phase, oldest first. The last lasts until `now`, unless it is an end. */
export function spellsOf(
  history: readonly Pick<Schema<"Event">, "phase" | "createdAt">[],
  now: number,
): Spell[] {
  const spells: Spell[] = [];
  for (const { phase, createdAt } of history) {
    const last = spells.at(-1);
    if (phase === null || phase === last?.phase) continue;
    const from = Date.parse(createdAt);
    if (last) last.until = Math.max(last.from, from);
    spells.push({ phase, from, until: restful.includes(phase) ? from : Math.max(from, now) });
  }
  return spells;
}

/** The seconds spent in each phase, in the order in which they first came. */
export function secondsByPhase(spells: readonly Spell[]): Map<Phase, number> {
  const sums = new Map<Phase, number>();
  for (const { phase, from, until } of spells) {
    sums.set(phase, (sums.get(phase) ?? 0) + (until - from) / 1000);
  }
  return sums;
}
