import { Lock, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { maySubmit, owns, readOnlyNote, useCaller } from "../api/caller";
import type { Phase, Workload } from "../api/types";
import { Empty } from "../ui/empty";

export function hasEnded(phase: Phase): boolean {
  return ["Stopped", "Completed", "Failed", "Deleting"].includes(phase);
}

interface Props {
  workload: Workload;
  /** Such as "read its logs". */
  deed: string;
  /** Whether the deed can change the workload. */
  changes?: boolean;
  children: ReactNode;
}

/** Says why, if the caller cannot reach into the workload. */
export function OwnersOnly({ workload, deed, changes, children }: Props) {
  const caller = useCaller();
  if (!owns(caller, workload)) {
    return (
      <Empty icon={Lock} title="Not allowed">
        Only its owner, {workload.user}, and administrators may {deed}.
      </Empty>
    );
  }
  if (workload.deletedAt !== null || workload.phase === "Deleting") {
    return (
      <Empty icon={Trash2} title="This workload was deleted">
        Its pods, logs and files went with it. Its events and details are still here.
      </Empty>
    );
  }
  if (changes && !maySubmit(caller)) {
    return (
      <Empty icon={Lock} title="Not allowed">
        {caller.readOnly ? readOnlyNote : `You are only a viewer, and so may not ${deed}.`}
      </Empty>
    );
  }
  return children;
}
