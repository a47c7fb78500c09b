import { Button, List, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useMutation } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Copy, Play, Square, Trash2, type LucideIcon } from "lucide-react";
import { useState } from "react";
import { controls, useCaller } from "../api/caller";
import { explain } from "../api/errors";
import { queryClient } from "../api/queries";
import type { Workload } from "../api/types";
import { counted } from "../format/quantities";
import { FormDialog } from "../ui/form_dialog";
import { notifyDone } from "../ui/notify";
import { Prose } from "../ui/prose";
import { ConnectButton } from "./connect_button";
import { doToEach, remove, run, stop, type Deed, type Outcome } from "./deeds";

const mostNamed = 8;

function subjectOf(workloads: readonly Workload[]): string {
  const [only] = workloads;
  return only && workloads.length === 1 ? only.name : counted(workloads.length, "workload");
}

function Lines({ lines }: { lines: string[] }) {
  return (
    <List size="sm" spacing={2} style={{ overflowWrap: "anywhere" }}>
      {lines.slice(0, mostNamed).map((line) => (
        <List.Item key={line}>
          <Prose text={line} />
        </List.Item>
      ))}
      {lines.length > mostNamed && <List.Item>and {lines.length - mostNamed} more</List.Item>}
    </List>
  );
}

const named = ({ name, id }: Workload) => `${name} (${id})`;

function tell(deed: Deed, { done, refused }: Outcome): void {
  if (done.length > 0) notifyDone(`${deed.doing} ${subjectOf(done)}`);
  if (refused.length === 0) return;
  const lines = refused.map(({ workload, error }) => `${named(workload)}: ${explain(error)}`);
  notifications.show({
    title: `Could not ${deed.verb} ${subjectOf(refused.map(({ workload }) => workload))}`,
    message: <Lines lines={lines} />,
    color: "var(--bad)",
    autoClose: false,
  });
}

interface Props {
  workloads: readonly Workload[];
  onDeleted?: (ids: number[]) => void;
}

/** The buttons for one workload or many, to lie in a flex row. Each acts on those that it can. */
export function WorkloadActions({ workloads, onDeleted }: Props) {
  const caller = useCaller();
  const [doomed, setDoomed] = useState<Workload[]>();
  const change = useMutation({
    mutationFn: ([deed, targets]: [Deed, Workload[]]) => doToEach(deed, targets),
    onSuccess: (outcome, [deed]) => {
      tell(deed, outcome);
      setDoomed(undefined);
      if (deed === remove && outcome.done.length > 0) onDeleted?.(outcome.done.map(({ id }) => id));
      void queryClient.invalidateQueries();
    },
  });

  const button = (deed: Deed, title: string, Icon: LucideIcon) => {
    const allowed = workloads.filter((each) => !each.deletedAt && deed.isAllowed(caller, each));
    const targets = allowed.filter(deed.appliesTo);
    const isSome = targets.length > 0 && targets.length < workloads.length;
    return (
      allowed.length > 0 && (
        <Button
          variant="default"
          leftSection={<Icon size={14} />}
          disabled={targets.length === 0}
          loading={change.isPending && change.variables[0] === deed}
          onClick={() => (deed === remove ? setDoomed(targets) : change.mutate([deed, targets]))}
        >
          {isSome ? `${title} ${targets.length}` : title}
        </Button>
      )
    );
  };

  const only = workloads.length === 1 ? workloads[0] : undefined;
  const mayCopy = only && !only.external && controls(caller, only);
  return (
    <>
      {only && <ConnectButton workload={only} />}
      {button(stop, "Stop", Square)}
      {button(run, "Run", Play)}
      {mayCopy && (
        <Button
          variant="default"
          leftSection={<Copy size={14} />}
          renderRoot={(props) => (
            <Link {...props} to="/workloads/new" search={{ copy: String(only.id) }} />
          )}
        >
          Make a copy
        </Button>
      )}
      {button(remove, "Delete", Trash2)}
      {doomed && (
        <FormDialog
          danger
          title={`Delete ${subjectOf(doomed)}?`}
          action="Delete"
          change={change}
          onSubmit={() => change.mutate([remove, doomed])}
          onClose={() => setDoomed(undefined)}
        >
          <Text>
            Whatever still runs is stopped. Logs are removed for good, and so is a working directory
            that Drover made. The record stays for a time in the deleted list.
          </Text>
          {doomed.length > 1 && <Lines lines={doomed.map(named)} />}
        </FormDialog>
      )}
    </>
  );
}
