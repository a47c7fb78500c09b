// What can be done to workloads, by whom and when. The server has the last word.

import { administersProject, controls, type Caller } from "../api/caller";
import { api } from "../api/client";
import type { Phase, Workload } from "../api/types";
import { workloadKey } from "../api/types";

export interface Deed {
  /** As in "could not stop". */
  verb: string;
  /** As in "Stopping 3 workloads". */
  doing: string;
  isAllowed: (caller: Caller, workload: Workload) => boolean;
  appliesTo: (workload: Workload) => boolean;
  send: (workload: Workload) => Promise<unknown>;
}

const pathOf = (workload: Workload) => ({ params: { path: { id: workloadKey(workload) } } });
const atRest: Phase[] = ["Stopping", "Stopped", "Completed", "Failed", "Deleting"];

export const stop: Deed = {
  verb: "stop",
  doing: "Stopping",
  isAllowed: (caller, workload) =>
    controls(caller, workload) || administersProject(caller, workload.project, workload.department),
  appliesTo: ({ phase }) => !atRest.includes(phase),
  send: (workload) => api.POST("/api/v1/workloads/{id}/stop", pathOf(workload)),
};

export const run: Deed = {
  verb: "run",
  doing: "Resuming",
  isAllowed: (caller, workload) => controls(caller, workload) && !workload.external,
  appliesTo: ({ phase }) => ["Stopping", "Stopped", "Failed"].includes(phase),
  send: (workload) => api.POST("/api/v1/workloads/{id}/resume", pathOf(workload)),
};

export const remove: Deed = {
  verb: "delete",
  doing: "Deleting",
  isAllowed: (caller, workload) => controls(caller, workload) && workload.index === null,
  appliesTo: ({ phase }) => phase !== "Deleting",
  send: (workload) => api.DELETE("/api/v1/workloads/{id}", pathOf(workload)),
};

export interface Outcome {
  done: Workload[];
  refused: { workload: Workload; error: unknown }[];
}

/** A browser opens six connections, and the table's own reads need some. */
const atOnce = 4;

/** One refusal does not keep the others from being tried. */
export async function doToEach(deed: Deed, workloads: readonly Workload[]): Promise<Outcome> {
  const outcome: Outcome = { done: [], refused: [] };
  const waiting = workloads.values();
  const work = async () => {
    for (const workload of waiting) {
      await deed.send(workload).then(
        () => outcome.done.push(workload),
        (error: unknown) => outcome.refused.push({ workload, error }),
      );
    }
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return outcome;
}
