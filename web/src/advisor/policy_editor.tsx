import { Button, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { api, type Reply } from "../api/client";
import { patchBetween } from "../api/merge_patch";
import { useChange } from "../api/queries";
import type { Schema } from "../api/types";
import { fieldsOf } from "../ui/binding";
import { ConfirmDialog } from "../ui/confirm_dialog";
import { ChoiceField, FieldRow, reveal, TextField, unsendable } from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";
import { ConstraintFields, constraints } from "./constraint_fields";
import { clausesOf, objectives } from "./policy_words";

type Policy = Schema<"PoolPolicy">;

/** What may have a policy. */
export interface Holder {
  name: string;
  policy?: Policy | null;
  /** What else saving does. */
  caveat?: string;
  save: (policy: Policy | null) => Reply<unknown>;
}

export function ofProject({ name, policy }: Schema<"ProjectReport">): Holder {
  const save = (next: Policy | null) =>
    api.PATCH("/api/v1/projects/{name}", {
      params: { path: { name } },
      body: { policy: next && patchBetween(policy ?? {}, next) },
    });
  return { name, policy, save };
}

export function ofSoftware(entry: Schema<"Software">): Holder {
  const { name = "", policy, source } = entry;
  return {
    name,
    policy,
    caveat:
      source === "shipped"
        ? "A copy of the entry, with this policy, overrides the shipped one."
        : undefined,
    save: (next) =>
      api.PUT("/api/v1/software/{name}", {
        params: { path: { name } },
        body: { ...entry, policy: next },
      }),
  };
}

interface DialogProps {
  holder: Holder;
  onClose: () => void;
}

const shown = ["objective", "patience", ...constraints].map((key) => `policy.${key}`);

function PolicyDialog({ holder, onClose }: DialogProps) {
  const [policy, setPolicy] = useState(holder.policy ?? {});
  const change = useChange(holder.save, {
    quiet: true,
    done: `Saved the policy of ${holder.name}`,
    onDone: onClose,
  });
  const field = fieldsOf(policy, setPolicy, change.error, "policy");
  return (
    <FormDialog
      title={`Policy of ${holder.name}`}
      action="Save"
      size="lg"
      fields={shown}
      {...{ change, onClose }}
      onSubmit={() =>
        reveal(document.querySelector("[role=dialog]"), unsendable) || change.mutate(policy)
      }
    >
      <Text c="dimmed">It binds work that is submitted from now on. {holder.caveat}</Text>
      <FieldRow>
        <ChoiceField
          bind={field("objective")}
          label="Prefer"
          placeholder="The pools in their order"
          choices={objectives}
          data-autofocus
        />
        <TextField
          bind={field("patience")}
          label="Wait in a cluster's queue"
          placeholder="10m, then try the next pool"
        />
      </FieldRow>
      <ConstraintFields field={field} currency="credits" />
    </FormDialog>
  );
}

export function PolicyText({ policy }: Pick<Holder, "policy">) {
  return policy ? (
    clausesOf(policy).join(" · ")
  ) : (
    <Text span c="dimmed">
      None: any pool of its queue
    </Text>
  );
}

export function PolicyButtons({ holder }: { holder: Holder }) {
  const [step, setStep] = useState<"edit" | "remove">();
  const close = () => setStep(undefined);
  const verb = holder.policy ? "Edit" : "Set";
  return (
    <Group gap="xs" wrap="nowrap" justify="flex-end">
      {holder.policy && (
        <Button
          variant="default"
          aria-label={`Remove policy of ${holder.name}`}
          onClick={() => setStep("remove")}
        >
          Remove
        </Button>
      )}
      <Button
        variant="default"
        aria-label={`${verb} policy of ${holder.name}`}
        onClick={() => setStep("edit")}
      >
        {verb} policy
      </Button>
      {step === "edit" && <PolicyDialog holder={holder} onClose={close} />}
      {step === "remove" && (
        <ConfirmDialog
          title={`Remove the policy of ${holder.name}?`}
          action="Remove"
          done={`Removed the policy of ${holder.name}`}
          send={() => holder.save(null)}
          onClose={close}
        >
          Work that is submitted from now on may use any pool of its queue.
        </ConfirmDialog>
      )}
    </Group>
  );
}

/** A section of a project's page. */
export function ProjectPolicy({
  project,
  canEdit,
}: {
  project: Schema<"ProjectReport">;
  canEdit: boolean;
}) {
  return (
    <Stack gap="sm" align="flex-start">
      <PolicyText policy={project.policy} />
      {canEdit && <PolicyButtons holder={ofProject(project)} />}
    </Stack>
  );
}
