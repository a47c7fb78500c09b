import { Input } from "@mantine/core";
import type { Schema, Spec } from "../api/types";
import { SoftwareTile } from "../assets/software_tile";
import { commandText } from "../format/shell";
import { errorOf, within, type Fields } from "../ui/binding";
import { ChoiceField, CodeField, FieldError, FieldRow, TextField } from "../ui/fields";
import { CredentialFields } from "./credential_fields";
import type { FormKind } from "./kinds";
import { suits, takesModel } from "./shaping";
import classes from "./submit.module.css";

const examples: Record<FormKind, string> = {
  workspace: "Such as sleep infinity",
  training: "Such as torchrun train.py",
  batch: "Such as python analyse.py",
  inference: "Such as llama-server -m model.gguf --port $PORT",
  sweep: 'Such as ./solve --load "$load"',
};

interface Props {
  field: Fields<Spec>;
  kind: FormKind;
  entry?: Schema<"Software">;
  entries: Schema<"Software">[];
  isCopy: boolean;
}

export function ProgramFields({ field, kind, entry, entries, isCopy }: Props) {
  const [software, command, script] = [field("software"), field("command"), field("script")];
  const versions = entry?.versions ?? [];
  const version = versions.find(({ name }) => software.value?.endsWith(`:${name}`)) ?? versions[0];
  const choose = (next: string | undefined) => {
    software.set(next);
    // A copy has its entry's image as its own, which the next entry replaces.
    if (isCopy && next) field("image").set(undefined);
  };
  const isDefaulted = Boolean(version?.command ?? entry?.command ?? entry?.script);
  return (
    <>
      <Input.Wrapper label="Software" labelElement="div" description={entry?.description}>
        <div
          className={classes.tiles}
          role="group"
          aria-label="Software"
          style={{ marginBottom: entry && 6 }}
        >
          {entries
            .filter((each) => each === entry || suits(each, kind))
            .map((each) => (
              <SoftwareTile
                key={each.name}
                entry={each}
                compact
                selected={each === entry}
                onClick={() => choose(each === entry ? undefined : each.name)}
              />
            ))}
        </div>
        <FieldError>{errorOf(software)}</FieldError>
      </Input.Wrapper>
      {takesModel(entry) && (
        <TextField
          bind={within(field("env"), {})("MODEL")}
          label="Model"
          code
          placeholder="Such as Qwen/Qwen3-8B"
          description="It is the variable MODEL."
        />
      )}
      <CredentialFields
        credentials={entry?.credentials ?? []}
        secrets={field("secrets")}
        project={field("project").value}
      />
      <FieldRow>
        {versions.length > 0 && (
          <ChoiceField
            label="Version"
            choices={versions.flatMap(({ name }) => name ?? [])}
            bind={{
              ...software,
              refusal: null,
              value: version?.name,
              set: (name) => choose(`${entry?.name}:${name}`),
            }}
          />
        )}
        <div style={{ gridColumn: versions.length > 0 ? "span 2" : undefined }}>
          <TextField
            bind={field("image")}
            label="Image"
            code
            placeholder={version?.image ?? entry?.image ?? "None: it runs on the host"}
          />
        </div>
      </FieldRow>
      {script.value ? (
        <CodeField
          bind={script}
          label="Script"
          description={
            field("batch").value &&
            "Its directives were read once; change the fields below instead."
          }
        />
      ) : (
        <CodeField
          bind={{ ...command, value: commandText(command.value ?? undefined) }}
          label="Command"
          placeholder={isDefaulted ? `By default, that of ${entry?.title}` : examples[kind]}
          description={
            Array.isArray(command.value) && "It runs with no shell, until you change it here."
          }
        />
      )}
    </>
  );
}
