import type { components } from "./schema";

/** A record of the API, by its name in the OpenAPI document. */
export type Schema<Name extends keyof components["schemas"]> = components["schemas"][Name];

export type Workload = Schema<"WorkloadReport">;
export type Spec = Schema<"WorkloadSpec">;
export type Pod = Schema<"PodReport">;
export type Phase = Workload["phase"];

/** What stands for it in a route: "12", or "12_7" for one run. */
export function workloadKey({ id, index }: Pick<Workload, "id" | "index">): string {
  return index === null ? String(id) : `${id}_${index}`;
}
