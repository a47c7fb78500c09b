import { Text } from "@mantine/core";
import { useState } from "react";
import { api } from "../api/client";
import { patchBetween } from "../api/merge_patch";
import { useChange } from "../api/queries";
import { useQueues } from "../api/reads";
import type { Spec, Workload } from "../api/types";
import { fieldsOf, within } from "../ui/binding";
import { ChoiceField, FieldRow, NumberField, TextField, reveal, unsendable } from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";

// prettier-ignore
const priorities = ["very-low", "low", "medium-low", "medium", "medium-high", "high", "very-high"] as const;

export function UpdateDialog({ workload, onClose }: { workload: Workload; onClose: () => void }) {
  // Only what is edited is sent, whatever else changes meanwhile.
  const [before] = useState(workload.spec);
  const [spec, setSpec] = useState(before);
  const queues = useQueues().data?.queues ?? [];
  const path = { id: String(workload.id) };
  const update = useChange(
    (body: Spec) => api.PATCH("/api/v1/workloads/{id}", { params: { path }, body }),
    {
      done: ({ name, revision }) => `${name} is at revision ${revision}`,
      onDone: onClose,
      quiet: true,
    },
  );
  const field = fieldsOf(spec, setSpec, update.error);
  const resources = within(field("resources"), {});
  const serving = within(field("serving"), {});
  const sweep = within(field("sweep"), {});
  const isService = workload.type === "inference";
  const submit = () => {
    if (reveal(document.body, unsendable)) return;
    const patch = patchBetween(before, spec);
    if (Object.keys(patch).length > 0) update.mutate(patch);
    else onClose();
  };
  const fields = [
    ...["name", "priority", "queue", "resources.gpus", "resources.cpus", "resources.memory"],
    ...(isService ? ["serving.minReplicas", "serving.maxReplicas"] : ["timeLimit", "retries"]),
    ...(isService ? ["serving.metric", "serving.target"] : []),
    ...(before.sweep ? ["sweep.samples", "sweep.parallel"] : []),
    ...(before.image ? ["image"] : []),
  ];
  return (
    <FormDialog
      title={`Update ${workload.name}`}
      action="Update"
      size="lg"
      change={update}
      fields={fields}
      onSubmit={submit}
      onClose={onClose}
    >
      <Text c="dimmed">
        {isService
          ? "Scaling is in force at once. Other changes are rolled out, a replica at a time."
          : "This makes a new revision, in force from the next attempt. Restart to apply it now."}
      </Text>
      <TextField label="Name" bind={field("name")} data-autofocus />
      {isService && (
        <>
          <FieldRow>
            <NumberField label="Fewest replicas" placeholder="1" bind={serving("minReplicas")} />
            <NumberField
              label="Most replicas"
              placeholder="The same"
              bind={serving("maxReplicas")}
            />
          </FieldRow>
          <FieldRow>
            <ChoiceField
              label="Scale on"
              placeholder="Not set"
              choices={["concurrency", "throughput", "latency"]}
              bind={serving("metric")}
            />
            <NumberField label="Target for each replica" bind={serving("target")} />
          </FieldRow>
        </>
      )}
      {before.sweep && (
        <FieldRow>
          <NumberField label="Samples" description="In force at once" bind={sweep("samples")} />
          <NumberField
            label="Runs at once"
            description="In force at once"
            bind={sweep("parallel")}
          />
        </FieldRow>
      )}
      {before.image && <TextField label="Image" code bind={field("image")} />}
      <FieldRow>
        <NumberField label="GPUs" placeholder="None" bind={resources("gpus")} />
        <NumberField label="CPUs" placeholder="No limit" bind={resources("cpus")} />
        <TextField label="Memory" placeholder="Such as 16Gi" bind={resources("memory")} />
      </FieldRow>
      {!isService && (
        <FieldRow>
          <TextField label="Time limit" placeholder="Such as 2h30m" bind={field("timeLimit")} />
          <NumberField label="Retries" placeholder="0" bind={field("retries")} />
        </FieldRow>
      )}
      <FieldRow>
        <ChoiceField
          label="Priority"
          placeholder="The default"
          choices={priorities}
          bind={field("priority")}
        />
        <ChoiceField
          label="Queue"
          placeholder="The default"
          choices={queues.map(({ name }) => name)}
          bind={field("queue")}
        />
      </FieldRow>
    </FormDialog>
  );
}
