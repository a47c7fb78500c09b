// What projects and departments have in common: bounds in each pool, and a share of it.

import type { Schema } from "../api/types";

export type Project = Schema<"ProjectReport">;
export type Department = Schema<"DepartmentReport">;
export type Unit = Project | Department;
export type Resource = keyof Schema<"Resources">;

type Bounded = Pick<Unit, "quota" | "limit" | "pools">;

/** Null where there is no bound. */
export function boundIn<Key extends Resource>(
  unit: Bounded,
  pool: string,
  kind: "quota" | "limit",
  resource: Key,
) {
  return unit.pools[pool]?.[kind]?.[resource] ?? unit[kind][resource] ?? null;
}

export interface GpuStanding {
  /** Null if no pool guarantees any. */
  quota: number | null;
  allocated: number;
  pending: number;
  fairShare: number;
}

/** Over all pools. A quota holds in each pool, but means nothing in those of `withoutGpus`. */
export function gpuStanding(
  unit: Bounded & Pick<Unit, "shares">,
  withoutGpus: readonly string[],
): GpuStanding {
  const sum: GpuStanding = { quota: null, allocated: 0, pending: 0, fairShare: 0 };
  for (const { pool, allocated, pending, fairShare } of unit.shares) {
    const quota = withoutGpus.includes(pool) ? null : boundIn(unit, pool, "quota", "gpus");
    if (quota !== null) sum.quota = (sum.quota ?? 0) + quota;
    sum.allocated += allocated.gpus;
    sum.pending += pending.gpus;
    sum.fairShare += fairShare.gpus;
  }
  return sum;
}

/** A pool with no nodes may yet get some with GPUs. */
export function poolsWithoutGpus(pools: readonly Schema<"PoolReport">[] = []): string[] {
  return pools
    .filter(({ nodes }) => nodes.length > 0 && nodes.every(({ capacity }) => capacity.gpus === 0))
    .map(({ name }) => name);
}
