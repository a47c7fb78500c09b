import type { Workload } from "../api/types";

type Reason = NonNullable<Workload["reason"]>;

/** The others read well once their words are parted. */
const wordings: Partial<Record<Reason, string>> = {
  Resources: "No room",
  Priority: "Others first",
  BeginTime: "Not due yet",
  BackOff: "Pause before retry",
  NonPreemptibleOverQuota: "Over quota",
  Licenses: "No licence free",
  Drained: "Node drained",
  EngineQueue: "In cluster's queue",
  DependencyNeverSatisfied: "Dependency failed",
};

export function reasonText(reason: Reason): string {
  return (
    wordings[reason] ??
    reason.replace(/(?!^)[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace("gpu", "GPU")
  );
}

/** The few words that follow its phase. */
export function briefOf({ phase, reason, exitCode, runs, serving }: Workload): string {
  if (reason === "NonZeroExit" && exitCode !== null && !runs) return `Exit code ${exitCode}`;
  if (phase === "Failed" && runs) return `${runs.failed} of ${runs.total} runs`;
  if (reason && reason !== "Cancelled") return reasonText(reason);
  if (phase !== "Running") return "";
  if (serving) return `${serving.readyReplicas} of ${serving.desiredReplicas} ready`;
  return runs ? `${runs.completed + runs.failed} of ${runs.total} done` : "";
}
