import { useCaller } from "../api/caller";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { usePools } from "../api/reads";
import { millionthsOf } from "../format/quantities";

export const useCredit = (name: string) =>
  useRead(
    ["credit", name],
    (signal) => api.GET("/api/v1/projects/{name}/credit", { params: { path: { name } }, signal }),
    { live: true },
  );

export const usePriorities = () =>
  useRead(["workload-priorities"], (signal) => api.GET("/api/v1/workload-priorities", { signal }));

/** Only an administrator may list them; for others it never loads. */
export const useUsers = (live: number | false = false) =>
  useRead(
    ["users"],
    (signal) => api.GET("/api/v1/users", { params: { query: { limit: 10_000 } }, signal }),
    { enabled: useCaller().administrator, live },
  );

/** Whether any work needs credit. Undefined until that is known. */
export function useHasPrices(): boolean | undefined {
  return usePools().data?.pools.some(({ price }) =>
    [price.gpuHour, price.cpuHour, price.memoryHour].some((each) => millionthsOf(each) > 0n),
  );
}
