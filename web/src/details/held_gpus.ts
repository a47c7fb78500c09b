import { api } from "../api/client";
import { useRead } from "../api/queries";
import type { Schema, Workload } from "../api/types";
import { bytesOf } from "../format/quantities";

export type HeldGpu = Schema<"HeldGpu">;

/** Of one workload, or else of all that the caller may see. */
export function useHeldGpus(workload?: Workload) {
  const query = { workload: workload?.id, limit: 10_000 };
  const held = workload?.footprint.allocated.gpus;
  return useRead(
    ["held-gpus", workload?.id, held],
    (signal) => api.GET("/api/v1/top/gpus", { params: { query }, signal }),
    { live: held !== 0, keepPrevious: true },
  );
}

/** The bytes of GPU memory that each pod holds; null if the size of one of its cards is unknown. */
export function gpuMemoryByPod(held: readonly HeldGpu[] = []): Map<string, number | null> {
  const sums = new Map<string, number | null>();
  for (const { pod, memoryAllocated } of held) {
    const sum = sums.get(pod);
    const isUnknown = sum === null || memoryAllocated === null;
    sums.set(pod, isUnknown ? null : (sum ?? 0) + bytesOf(memoryAllocated));
  }
  return sums;
}
