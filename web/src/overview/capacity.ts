import type { Schema } from "../api/types";
import { bytesOf } from "../format/quantities";

export type Resource = "gpus" | "cpus" | "memory";
export type Amounts = Record<Resource, number>;

export interface Room {
  capacity: Amounts;
  allocated: Amounts;
}

function sum(all: Schema<"Resources">[]): Amounts {
  const total = { gpus: 0, cpus: 0, memory: 0 };
  for (const { gpus, cpus, memory } of all) {
    total.gpus += gpus;
    total.cpus += cpus;
    total.memory += bytesOf(memory);
  }
  return total;
}

export function roomOf(pools: Schema<"PoolReport">[]): Room {
  const nodes = pools.flatMap((pool) => pool.nodes);
  return {
    capacity: sum(nodes.map(({ capacity }) => capacity)),
    allocated: sum(nodes.map(({ allocated }) => allocated)),
  };
}

export interface Activity {
  busy: number;
  idle: number;
  /** Allocated, with nothing to measure them. */
  unmeasured: number;
}

/** `idleGpus` counts cards, of which a workload may hold only a part. */
export function activityOf(entries: Schema<"TopEntry">[]): Activity {
  const activity = { busy: 0, idle: 0, unmeasured: 0 };
  for (const { allocated, idleGpus } of entries) {
    const idle = Math.min(idleGpus ?? 0, allocated.gpus);
    activity.idle += idle;
    activity[idleGpus === null ? "unmeasured" : "busy"] += allocated.gpus - idle;
  }
  return activity;
}
