import { useMemo } from "react";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { workloadKey, type Workload } from "../api/types";
import { gpuMemoryByPod, useHeldGpus } from "../details/held_gpus";
import { treeOf } from "./parts";

export function useStructure(workload: Workload) {
  const id = workloadKey(workload);
  const query = useRead(
    ["structure", id],
    (signal) => api.GET("/api/v1/workloads/{id}/structure", { params: { path: { id } }, signal }),
    // On Kubernetes each read is several requests to the cluster.
    { live: workload.namespace === null ? true : 5000 },
  );
  const held = useHeldGpus(workload).data?.gpus;
  const { data } = query;
  const { gpuMemoryAllocated } = workload.footprint;
  const root = useMemo(
    () => data && treeOf(data, gpuMemoryByPod(held), gpuMemoryAllocated),
    [data, held, gpuMemoryAllocated],
  );
  return { query, root };
}
