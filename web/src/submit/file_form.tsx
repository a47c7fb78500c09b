import { Box, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Fragment } from "react";
import { ApiError, explain } from "../api/errors";
import { useTrial } from "../api/trial";
import { counted } from "../format/quantities";
import { shellLine } from "../format/shell";
import { fieldsOf } from "../ui/binding";
import { CodeBlock } from "../ui/code_block";
import { PickFiles } from "../ui/drop_zone";
import { FieldError } from "../ui/fields";
import { notifyFailure } from "../ui/notify";
import { Section } from "../ui/page";
import { useCreation } from "./creation";
import { useDraft } from "./draft";
import { FileEditor } from "./file_editor";
import { FileRow } from "./file_list";
import { readSpecs, sendEach, sweepFilesOf, type FileDraft } from "./file_reading";
import { bytesIn, editableText } from "./file_text";
import { FormFrame, Prompt } from "./form_frame";
import { baseName, InputFiles, useUploads } from "./input_files";
import type { FileKind, Kind } from "./kinds";
import { Outlook, Refusal, Warnings } from "./outlook";
import { ProjectField } from "./project_field";
import { create, tryOut } from "./submission";
import { readTable, readTemplate, withLine } from "./sweep_files";

const manners = {
  yaml: {
    label: "YAML",
    name: "workload.yaml",
    what: "a Drover spec or a Kubernetes manifest",
    example:
      "name: resnet\ntype: training\ncommand: python train.py\nresources: {gpus: 2}\ntimeLimit: 2h",
  },
  script: {
    label: "Script",
    name: "job.sbatch",
    what: "a job script for Slurm, PBS or LSF",
    example:
      "#!/bin/bash\n#SBATCH --job-name=resnet\n#SBATCH --gres=gpu:2\n#SBATCH --time=2:00:00\n\npython train.py",
  },
};

async function tryFile(draft: FileDraft & { name: string }, signal: AbortSignal) {
  const readings = await readSpecs(draft.name, draft.text ?? "", signal);
  return sendEach(readings, draft, async (body, place) => ({
    reading: readings[place],
    report: await tryOut({ body }, signal),
  }));
}

function without<Item>(map: Record<string, Item> = {}, name: string) {
  return Object.fromEntries(Object.entries(map).filter(([key]) => key !== name));
}

interface Props {
  kind: FileKind;
  onKind: (kind: Kind) => void;
  onStartOver: () => void;
}

export function FileForm({ kind, onKind, onStartOver }: Props) {
  const manner = manners[kind];
  const draft = useDraft<FileDraft>(kind, {});
  const file = { ...draft.value, name: draft.value.name ?? manner.name };
  const { name, text = "", project, inputs = [], tables = {}, templates = {} } = file;
  const change = (part: FileDraft) => draft.update((before) => ({ ...before, ...part }));
  const trial = useTrial("file", text.trim() ? file : null, tryFile, 5000);
  const creation = useCreation(draft, kind, trial.refusal, async (key) => {
    const readings = await readSpecs(name, text);
    // None of several is created if one would be refused.
    if (readings.length > 1) await tryFile(file, new AbortController().signal);
    return sendEach(readings, file, (body, place) => create({ body }, `${key}-${place}`));
  });
  const refusal = creation.refusal ?? trial.refusal;
  const detail = refusal instanceof ApiError ? refusal.detail : undefined;
  const isAtField = !detail?.line && /^(project|inputs)/.test(detail?.field ?? "");
  const field = fieldsOf(draft.value, draft.update, isAtField ? refusal : null);
  const uploads = useUploads(field("inputs"));

  const open = ([picked]: File[]) =>
    void (
      picked &&
      bytesIn(picked).then(
        (bytes) => change({ name: picked.name, text: editableText(bytes) }),
        notifyFailure,
      )
    );
  // A sweep's own files go into its spec, and any other is an input.
  const attach = useMutation({
    mutationFn: async (files: File[]) => {
      const named = sweepFilesOf(text.trim() ? await readSpecs(name, text).catch(() => []) : []);
      for (const each of files) {
        try {
          if (named.tables.includes(each.name)) {
            const table = await readTable(each);
            field("tables").update((all) => ({ ...all, [each.name]: table }));
          } else if (named.templates.includes(each.name)) {
            const template = await readTemplate(each);
            field("templates").update((all) => ({ ...all, [each.name]: template }));
          } else {
            uploads.start([each]);
          }
        } catch (error) {
          throw new Error(withLine(error, each.name), { cause: error });
        }
      }
    },
  });

  const answer = refusal ? (
    <Refusal error={refusal} onShow={creation.show} />
  ) : trial.result ? (
    trial.result.map(({ reading, report }, place) => (
      <Fragment key={place}>
        <Outlook
          report={report}
          facts={[
            ["Name", reading?.spec.name],
            [
              "Asks for",
              reading &&
                `${counted(reading.totals.pods, "pod")}, ${counted(reading.totals.gpus, "GPU")}`,
            ],
          ]}
        />
        <Warnings warnings={reading?.warnings ?? []} />
      </Fragment>
    ))
  ) : text.trim() ? (
    <Prompt title="Asking the scheduler" />
  ) : (
    <Prompt title="Nothing to run yet">
      Paste, open or drop {manner.what}, to see when it would start and what it may cost.
    </Prompt>
  );
  const flags = [
    ...(project ? ["--project", project] : []),
    ...inputs.flatMap((input) => ["--input", baseName(input)]),
  ];
  const count = trial.result?.length ?? 1;

  return (
    <FormFrame
      {...creation.frame}
      {...{ kind, onKind, answer }}
      isStale={trial.isStale}
      isUploading={uploads.isBusy || attach.isPending}
      action={count > 1 ? `Create ${count} workloads` : undefined}
      equivalents={
        <CodeBlock label="command" text={shellLine(["drover", "submit", "-f", name, ...flags])} />
      }
      onStartOver={
        draft.isEdited
          ? () => {
              draft.forget();
              onStartOver();
            }
          : undefined
      }
    >
      <Section title={name} actions={<PickFiles action="Open a file" onFiles={open} />}>
        <FileEditor
          label={manner.label}
          text={text}
          placeholder={manner.example}
          line={detail?.line}
          error={refusal && !isAtField ? explain(refusal) : undefined}
          onChange={(next) => change({ text: next })}
          onFiles={open}
        />
      </Section>
      <Box maw={320} mb={-16}>
        <ProjectField bind={field("project")} placeholder="As the file says" />
      </Box>
      <div>
        <InputFiles bind={field("inputs")} uploads={uploads} onFiles={attach.mutate}>
          {[...Object.keys(tables), ...Object.keys(templates)].map((each) => (
            <FileRow
              key={each}
              name={each}
              onRemove={() =>
                change({ tables: without(tables, each), templates: without(templates, each) })
              }
            >
              <Text c="dimmed">{each in tables ? "Table" : "Template"}</Text>
            </FileRow>
          ))}
        </InputFiles>
        <FieldError>{attach.error?.message}</FieldError>
      </div>
      <Warnings warnings={Object.values(tables).flatMap(({ warnings }) => warnings)} />
    </FormFrame>
  );
}
