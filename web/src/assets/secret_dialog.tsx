import { Group, NativeSelect, Pill, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";
import { api } from "../api/client";
import { useChange } from "../api/queries";
import { rawBody } from "../api/raw_body";
import type { Schema } from "../api/types";
import { formatBytes } from "../format/quantities";
import { PickFiles } from "../ui/drop_zone";
import { monospaced, verbatim } from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";
import { problemAt } from "../ui/prose";
import { Callout } from "../ui/status";
import { ownerText, type Owner } from "./owners";

export type Secret = Schema<"SecretReport">;

interface Props {
  /** The one whose value is to be replaced. */
  secret?: Secret;
  owners: Owner[];
  existing: readonly Secret[];
  onClose: () => void;
}

export function SecretDialog({ secret, owners, existing, onClose }: Props) {
  const [name, setName] = useState(secret?.name ?? "");
  const [project, setProject] = useState((secret ?? owners[0])?.project ?? "");
  const [text, setText] = useState("");
  const [file, setFile] = useState<File>();
  // A single line loses its line end, as it does in the CLI.
  const typed = text.replace(/^(.*)\r?\n$/, "$1");
  const change = useChange(
    () =>
      project
        ? api.PUT("/api/v1/projects/{name}/secrets/{secret}", {
            params: { path: { name: project, secret: name } },
            ...rawBody(file ?? typed),
          })
        : api.PUT("/api/v1/secrets/{name}", {
            params: { path: { name } },
            ...rawBody(file ?? typed),
          }),
    { quiet: true, done: `Saved ${name}`, onDone: onClose },
  );
  const isTaken =
    !secret &&
    !change.isPending &&
    existing.some((each) => each.name === name && (each.project ?? "") === project);

  return (
    <FormDialog
      title={secret ? `Replace the value of ${secret.name}` : "New secret"}
      action={secret || isTaken ? "Replace" : "Create"}
      change={change}
      fields={secret ? [] : ["name"]}
      onSubmit={() => change.mutate()}
      onClose={onClose}
    >
      {!secret && (
        <>
          <TextInput
            {...verbatim}
            label="Name"
            placeholder="hf-token"
            required
            withAsterisk={false}
            data-autofocus
            value={name}
            onChange={(event) => setName(event.currentTarget.value)}
            error={problemAt(change.error, "name")}
          />
          <NativeSelect
            label="Belongs to"
            description={project && "Any member can print it from a workload."}
            data={owners.map((owner) => ({ value: owner.project ?? "", label: ownerText(owner) }))}
            value={project}
            onChange={(event) => setProject(event.currentTarget.value)}
          />
        </>
      )}
      {!file && (
        <Textarea
          {...verbatim}
          label="Value"
          description={
            /^\s.*$|^.*[ \t]$/.test(typed)
              ? "It begins or ends with a space, which will be kept."
              : "It is stored encrypted, and is never shown again."
          }
          required
          withAsterisk={false}
          data-autofocus={secret && true}
          rows={3}
          classNames={monospaced}
          styles={{ input: { WebkitTextSecurity: "disc" } }}
          value={text}
          onChange={(event) => setText(event.currentTarget.value)}
        />
      )}
      <Group gap="xs">
        <PickFiles action="Use a file" onFiles={([picked]) => setFile(picked)} />
        {file && (
          <Pill
            withRemoveButton
            removeButtonProps={{
              "aria-label": "Type it instead",
              "aria-hidden": false,
              tabIndex: 0,
            }}
            onRemove={() => setFile(undefined)}
          >
            {file.name}, {formatBytes(file.size)}
          </Pill>
        )}
      </Group>
      {isTaken && (
        <Callout tone="wait">A secret of this name exists. Its value will be lost.</Callout>
      )}
    </FormDialog>
  );
}
