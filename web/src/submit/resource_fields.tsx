import type { Schema, Spec } from "../api/types";
import { errorOfWhole, within, type Fields } from "../ui/binding";
import { FieldError, FieldRow, NumberField, TextField } from "../ui/fields";
import { Section } from "../ui/page";

export function ResourceFields({
  field,
  entry,
}: {
  field: Fields<Spec>;
  entry?: Schema<"Software">;
}) {
  const resources = within(field("resources"), {});
  const given = entry?.resources ?? {};
  return (
    <Section title="Resources" note="For each pod">
      <FieldRow>
        <NumberField
          bind={resources("gpus")}
          label="GPUs"
          placeholder={String(given.gpus ?? 0)}
          description="Or a part of one, as 0.5"
        />
        <NumberField
          bind={resources("cpus")}
          label="CPUs"
          placeholder={String(given.cpus ?? "No limit")}
        />
        <TextField
          bind={resources("memory")}
          label="Memory"
          placeholder={given.memory ?? "No limit"}
          description="Such as 16Gi"
        />
        <TextField
          bind={field("timeLimit")}
          label="Time limit"
          placeholder={entry?.timeLimit ?? "The queue's, or none"}
          description="Such as 90m or 2d"
        />
      </FieldRow>
      <FieldError>{errorOfWhole(field("resources"))}</FieldError>
    </Section>
  );
}
