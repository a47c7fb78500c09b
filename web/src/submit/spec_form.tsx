import { Stack } from "@mantine/core";
import { patchBetween, withPatch } from "../api/merge_patch";
import { useTrial } from "../api/trial";
import type { Schema, Spec } from "../api/types";
import { fieldsOf, within } from "../ui/binding";
import { FieldRow, TextField } from "../ui/fields";
import { Section } from "../ui/page";
import { useCreation } from "./creation";
import { useDraft } from "./draft";
import { Equivalents } from "./equivalents";
import { FoldedFields } from "./folded_fields";
import { FormFrame, Prompt } from "./form_frame";
import { HardwareChoice } from "./hardware_choice";
import { InputFiles, useUploads } from "./input_files";
import type { FormKind, Kind } from "./kinds";
import { Outlook, Refusal } from "./outlook";
import { ProgramFields } from "./program_fields";
import { ProjectField, TemplateField } from "./project_field";
import { ResourceFields } from "./resource_fields";
import { ServingFields } from "./serving_fields";
import { entryOf, hasProgram, shapeOf, specFor, suits, takesModel } from "./shaping";
import { create, tryOut, type Request } from "./submission";
import { SweepFields } from "./sweep_fields";

interface Props {
  /** Of its draft. */
  name: string;
  kind: FormKind;
  initial: Spec;
  entries: Schema<"Software">[];
  copy?: { id: string; original: Spec };
  onKind: (kind: Kind) => void;
  onStartOver: () => void;
}

export function SpecForm({ name, kind, initial, entries, copy, onKind, onStartOver }: Props) {
  const draft = useDraft(name, initial);
  const spec = specFor(kind, draft.value);
  const entry = entryOf(spec.software, entries);
  const request: Request = copy
    ? {
        body: { ...patchBetween(copy.original, spec), ...(spec.name && { name: spec.name }) },
        copyOf: copy.id,
      }
    : { body: spec };
  const trial = useTrial("workload", hasProgram(spec) ? request : null, tryOut, 5000);
  const creation = useCreation(draft, kind, trial.refusal, async (key) => [
    await create(request, key),
  ]);
  const refusal = creation.refusal ?? trial.refusal;
  const field = fieldsOf(draft.value, draft.update, refusal);
  const uploads = useUploads(field("inputs"));

  const changeKind = (next: Kind) => {
    const isFile = next === "yaml" || next === "script";
    if (entry && !isFile && !suits(entry, next)) field("software").set(undefined);
    onKind(next);
  };
  const startOver = () => {
    draft.forget();
    onStartOver();
  };
  const answer = refusal ? (
    <Refusal error={refusal} onShow={creation.show} />
  ) : trial.result ? (
    <Outlook
      report={trial.result}
      onApply={(patch) => draft.update((before) => withPatch(before, patch))}
    />
  ) : hasProgram(spec) ? (
    <Prompt title="Asking the scheduler" />
  ) : (
    <Prompt title="Nothing to run yet">
      Choose software, or give an image or a command, to see when it would start and what it may
      cost.
    </Prompt>
  );

  return (
    <FormFrame
      {...creation.frame}
      kind={kind}
      onKind={copy ? undefined : changeKind}
      answer={answer}
      isStale={trial.isStale}
      isUploading={uploads.isBusy}
      equivalents={<Equivalents spec={spec} copy={copy && { id: copy.id, patch: request.body }} />}
      onStartOver={draft.isEdited ? startOver : undefined}
    >
      <FieldRow>
        <TextField
          bind={field("name")}
          label="Name"
          placeholder={entry?.name ?? "Made up if left empty"}
        />
        <ProjectField bind={field("project")} />
        {!copy && <TemplateField />}
      </FieldRow>
      <Section title="What it runs">
        <Stack gap={14}>
          <ProgramFields {...{ field, kind, entry, entries }} isCopy={Boolean(copy)} />
          <InputFiles bind={field("inputs")} uploads={uploads} />
        </Stack>
      </Section>
      {kind === "sweep" && <SweepFields bind={field("sweep")} preview={trial.result?.sweep} />}
      {kind === "inference" && <ServingFields field={within(field("serving"), {})} />}
      <ResourceFields field={field} entry={entry} />
      <HardwareChoice
        bind={field("pools")}
        job={shapeOf(spec, entry)}
        project={spec.project}
        queue={trial.result?.queue ?? spec.queue}
      />
      <FoldedFields {...{ field, kind, spec }} hasModel={takesModel(entry)} />
    </FormFrame>
  );
}
