// A form's spec goes as it is. A copy goes as its changes, so that the server keeps all the rest.

import { api, dataOf } from "../api/client";
import type { Spec } from "../api/types";
import { refusalAt } from "./creation";

export interface Request {
  body: Spec;
  copyOf?: string;
}

async function refuseTakenName(name: string | undefined): Promise<void> {
  if (!name) return;
  // A filter has no way to quote these two.
  const query = /[,|]/.test(name)
    ? { search: name, limit: 200 }
    : { filterBy: `name==${name}`, limit: 1 };
  const { workloads } = await dataOf(api.GET("/api/v1/workloads", { params: { query } }));
  const other = workloads.find((workload) => workload.name === name);
  if (other)
    throw refusalAt("name", `name: workload ${other.id} has this name`, "give the copy another");
}

export async function tryOut({ body, copyOf }: Request, signal: AbortSignal) {
  if (!copyOf) return dataOf(api.POST("/api/v1/workloads/dry-run", { body, signal }));
  await refuseTakenName(body.name);
  const params = { path: { id: copyOf } };
  return dataOf(api.POST("/api/v1/workloads/{id}/copy/dry-run", { params, body, signal }));
}

export async function create({ body, copyOf }: Request, key: string) {
  const headers = { "Idempotency-Key": key };
  if (!copyOf) return dataOf(api.POST("/api/v1/workloads", { body, headers }));
  await refuseTakenName(body.name);
  const params = { path: { id: copyOf } };
  return dataOf(api.POST("/api/v1/workloads/{id}/copy", { params, body, headers }));
}
