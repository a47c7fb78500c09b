import { Textarea, TextInput } from "@mantine/core";
import { useState } from "react";
import { stringify } from "yaml";
import { api } from "../api/client";
import { ApiError, errorAt, explain } from "../api/errors";
import { useChange } from "../api/queries";
import { monospaced, verbatim } from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";
import { prose } from "../ui/prose";
import { Callout } from "../ui/status";
import type { Software } from "./software_tile";

const example = `title: Acme Solver
description: Flow solver, licensed for this centre.
command: solve --help
resources: {cpus: 8}
versions:
  - {name: "2.1", image: "registry.example.org/solver:2.1"}
`;

function textOf({ title, description, ...rest }: Software): string {
  return stringify(
    { title, description, ...rest, name: undefined, source: undefined },
    { lineWidth: 0 },
  );
}

interface Props {
  /** The one to edit. */
  entry?: Software;
  existing: readonly Software[];
  onClose: () => void;
}

/** An entry may have any field of a spec, so it is written as YAML, which the server reads. */
export function SoftwareEditor({ entry, existing, onClose }: Props) {
  const [name, setName] = useState(entry?.name ?? "");
  const [text, setText] = useState(() => (entry ? textOf(entry) : example));
  const change = useChange(
    () =>
      api.PUT("/api/v1/software/{name}", {
        params: { path: { name } },
        body: {},
        bodySerializer: () => text,
        headers: { "Content-Type": "application/yaml" },
      }),
    { quiet: true, done: `Saved ${name}`, onDone: onClose },
  );
  const { error, isPending } = change;
  const nameError = entry ? undefined : errorAt(error, "name");
  const line = error instanceof ApiError && error.detail.line ? `Line ${error.detail.line}: ` : "";
  const isTaken = !entry && !isPending && existing.some((each) => each.name === name);

  return (
    <FormDialog
      title={entry ? `Edit ${name}` : "Add software"}
      action={entry ? "Save" : isTaken ? "Replace" : "Add"}
      size="xl"
      change={{ isPending, error: null }}
      onSubmit={() => change.mutate()}
      onClose={onClose}
    >
      {!entry && (
        <TextInput
          {...verbatim}
          label="Name"
          placeholder="solver"
          required
          withAsterisk={false}
          data-autofocus
          value={name}
          onChange={(event) => setName(event.currentTarget.value)}
          error={prose(nameError)}
        />
      )}
      <Textarea
        {...verbatim}
        label="Definition"
        description="YAML: title, description, versions, credentials, policy, and any field of a spec as a default. Every user can read it."
        rows={16}
        resize="vertical"
        wrap="off"
        data-autofocus={entry && true}
        classNames={monospaced}
        withErrorStyles={false}
        aria-invalid={Boolean(error) && !nameError}
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
        error={prose(error && !nameError && line + explain(error))}
      />
      {isTaken && <Callout tone="wait">This takes the place of the entry of that name.</Callout>}
      {entry?.source === "shipped" && (
        <Callout>This overrides the shipped entry until you delete your changes.</Callout>
      )}
    </FormDialog>
  );
}
