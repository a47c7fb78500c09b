import { Autocomplete, NativeSelect } from "@mantine/core";
import { useState } from "react";
import { api } from "../api/client";
import { errorAt } from "../api/errors";
import { patchBetween } from "../api/merge_patch";
import { useChange } from "../api/queries";
import { useSecrets } from "../api/reads";
import type { Schema } from "../api/types";
import { errorOf, fieldsOf, orNothing, within, type Bound, type Fields } from "../ui/binding";
import { CheckField, ChoiceField, FieldRow, TextField, verbatim } from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";
import { kinds, type Kind, type Source } from "./data_source_kinds";
import { ownerText, type Owner } from "./owners";
import { SourceFiles, type SourceFile } from "./source_files";

type Definition = Schema<"DataSource">;

const commonFields = ["name", "description", "mountPath", "readOnly"];
const fieldsOfKind: Record<Kind, string[]> = {
  git: ["url", "revision", "username", "tokenSecret"].map((name) => `git.${name}`),
  s3: ["bucket", "prefix", "endpoint", "region", "accessKeySecret", "secretKeySecret"].map(
    (name) => `s3.${name}`,
  ),
  "host-path": ["hostPath"],
  pvc: ["pvc"],
  "config-files": ["configFiles"],
  "secret-files": ["secretFiles"],
};

/** Only what belongs to that kind, so that trying another loses no input. */
function definitionOf(draft: Definition, kind: Kind, files: readonly SourceFile[]): Definition {
  const { name, description, mountPath, readOnly, git, s3, hostPath, pvc } = draft;
  const own: Record<Kind, Definition> = {
    git: { git: git ?? {} },
    s3: { s3: s3 ?? {} },
    "host-path": { hostPath },
    pvc: { pvc },
    "config-files": { configFiles: Object.fromEntries(files) },
    "secret-files": { secretFiles: Object.fromEntries(files) },
  };
  return { name, description, mountPath, readOnly, ...own[kind] };
}

function filesOf(source?: Source): SourceFile[] {
  return (
    orNothing(Object.entries({ ...source?.configFiles, ...source?.secretFiles })) ?? [["", ""]]
  );
}

function save({ project, department }: Owner, body: Definition, source?: Source) {
  const name = project ?? department ?? "";
  if (!source) {
    const options = { params: { path: { name } }, body };
    return project
      ? api.POST("/api/v1/projects/{name}/data-sources", options)
      : api.POST("/api/v1/departments/{name}/data-sources", options);
  }
  const options = {
    params: { path: { name, source: source.name } },
    body: patchBetween(definitionOf(source, source.kind, filesOf(source)), body),
  };
  return project
    ? api.PATCH("/api/v1/projects/{name}/data-sources/{source}", options)
    : api.PATCH("/api/v1/departments/{name}/data-sources/{source}", options);
}

interface Props {
  /** The one to edit. */
  source?: Source;
  owners: Owner[];
  onClose: () => void;
}

export function DataSourceDialog({ source, owners, onClose }: Props) {
  const [owner, setOwner] = useState<Owner>(source ?? owners[0] ?? {});
  const [kind, setKind] = useState(source?.kind ?? "git");
  const [draft, setDraft] = useState<Definition>(source ?? {});
  const [files, setFiles] = useState(filesOf(source));
  const change = useChange(() => save(owner, definitionOf(draft, kind, files), source), {
    quiet: true,
    done: ({ name }) => `Saved ${name}`,
    onDone: onClose,
  });
  const field = fieldsOf(draft, setDraft, change.error);
  const usable = (useSecrets().data?.secrets ?? []).filter(
    ({ project }) => project && (!owner.project || project === owner.project),
  );
  const secrets = [...new Set(usable.map(({ name }) => name))];
  const holdsFiles = kind === "config-files" || kind === "secret-files";

  return (
    <FormDialog
      title={source ? `Edit ${source.name}` : "New data source"}
      action={source ? "Save" : "Create"}
      size="lg"
      change={change}
      fields={[...commonFields, ...fieldsOfKind[kind]]}
      onSubmit={() => change.mutate()}
      onClose={onClose}
    >
      {!source && (
        <FieldRow>
          <TextField bind={field("name")} label="Name" placeholder="imagenet" data-autofocus />
          <NativeSelect
            label="Belongs to"
            data={owners.map(ownerText)}
            value={ownerText(owner)}
            onChange={({ currentTarget }) => setOwner(owners[currentTarget.selectedIndex] ?? owner)}
          />
          <ChoiceField
            label="Kind"
            choices={kinds}
            bind={{ value: kind, field: "kind", refusal: null, set: (to) => setKind(to ?? kind) }}
          />
        </FieldRow>
      )}
      {holdsFiles ? (
        <SourceFiles
          files={files}
          onChange={setFiles}
          secrets={kind === "secret-files" ? secrets : undefined}
          error={errorAt(change.error, "configFiles") ?? errorAt(change.error, "secretFiles")}
        />
      ) : (
        <Place kind={kind} field={field} secrets={secrets} />
      )}
      <FieldRow>
        <TextField
          bind={field("mountPath")}
          code
          label="Mount path"
          placeholder={`/data/${draft.name ?? "NAME"}`}
          description="Where a container sees it."
        />
        <TextField bind={field("description")} label="Description" />
      </FieldRow>
      {!holdsFiles && <CheckField bind={field("readOnly")} label="Read-only" />}
    </FormDialog>
  );
}

function SecretField(props: { bind: Bound<string>; label: string; secrets: string[] }) {
  const { bind, label, secrets } = props;
  return (
    <Autocomplete
      {...verbatim}
      label={label}
      placeholder="None"
      description="The name of a project's secret."
      data={secrets}
      value={bind.value ?? ""}
      onChange={(name) => bind.set(orNothing(name))}
      error={errorOf(bind)}
    />
  );
}

function Place(props: { kind: Kind; field: Fields<Definition>; secrets: string[] }) {
  const { kind, field, secrets } = props;
  const git = within(field("git"), {});
  const s3 = within(field("s3"), {});
  if (kind === "git") {
    return (
      <>
        <TextField
          bind={git("url")}
          code
          label="URL"
          placeholder="https://github.com/lab/code.git"
        />
        <FieldRow>
          <TextField bind={git("revision")} label="Revision" placeholder="Its default branch" />
          <SecretField bind={git("tokenSecret")} label="Token secret" secrets={secrets} />
          <TextField bind={git("username")} label="User name" placeholder="oauth2" />
        </FieldRow>
      </>
    );
  }
  if (kind === "s3") {
    return (
      <>
        <FieldRow>
          <TextField bind={s3("bucket")} code label="Bucket" />
          <TextField bind={s3("prefix")} code label="Prefix" placeholder="All of it" />
        </FieldRow>
        <FieldRow>
          <TextField bind={s3("endpoint")} code label="Endpoint" placeholder="Amazon's" />
          <TextField bind={s3("region")} code label="Region" placeholder="us-east-1" />
        </FieldRow>
        <FieldRow>
          <SecretField bind={s3("accessKeySecret")} label="Access key" secrets={secrets} />
          <SecretField bind={s3("secretKeySecret")} label="Secret key" secrets={secrets} />
        </FieldRow>
      </>
    );
  }
  return kind === "pvc" ? (
    <TextField
      bind={field("pvc")}
      code
      label="Claim"
      description="A PersistentVolumeClaim that is already in the project's namespace."
    />
  ) : (
    <TextField
      bind={field("hostPath")}
      code
      label="Path on the nodes"
      placeholder="/mnt/datasets/imagenet"
      description="It must lie within one that the server's configuration allows."
    />
  );
}
