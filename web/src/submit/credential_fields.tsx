import { Button, PasswordInput } from "@mantine/core";
import { useState } from "react";
import { api } from "../api/client";
import { blames, explain } from "../api/errors";
import { useChange } from "../api/queries";
import { rawBody } from "../api/raw_body";
import { useSecrets } from "../api/reads";
import type { Schema } from "../api/types";
import type { Bound } from "../ui/binding";
import { prose } from "../ui/prose";
import classes from "./submit.module.css";

interface FieldProps {
  credential: Schema<"Credential">;
  /** Of its secret. */
  name: string;
  kept?: Schema<"SecretReport">;
  isBlamed: boolean;
}

/** The value goes to the vault, and so is in no spec, draft, YAML or command. */
function CredentialField({ credential, name, kept, isBlamed }: FieldProps) {
  const [value, setValue] = useState("");
  const [isLeft, setLeft] = useState(false);
  const save = useChange(
    () =>
      api.PUT("/api/v1/secrets/{name}", { params: { path: { name } }, ...rawBody(value.trim()) }),
    { quiet: true, done: `Saved as your secret ${name}`, onDone: () => setValue("") },
  );
  const title = credential.title ?? name;
  const isTyped = value.trim() !== "";
  const owner = kept?.project ? `${kept.project}'s` : "your";
  const error = save.error
    ? prose(explain(save.error))
    : isTyped
      ? isLeft && "Save it first."
      : isBlamed && !kept && "This software needs it.";
  return (
    <div className={classes.item}>
      <PasswordInput
        label={credential.optional ? `${title} (optional)` : title}
        autoComplete="new-password"
        placeholder={kept ? "Saved. Type here to replace it" : undefined}
        description={
          kept
            ? `It is ${owner} secret ${name}.`
            : `${credential.description ?? ""} It is kept as your secret ${name}.`
        }
        value={value}
        onChange={(event) => {
          setValue(event.currentTarget.value);
          setLeft(false);
        }}
        onFocus={() => setLeft(isTyped)}
        onKeyDown={(event) => event.key === "Enter" && isTyped && save.mutate()}
        data-unsendable={isTyped || undefined}
        aria-invalid={Boolean(error)}
        error={error}
      />
      <Button
        variant="default"
        aria-label={`Save ${title}`}
        disabled={!isTyped}
        loading={save.isPending}
        onClick={() => save.mutate()}
      >
        Save
      </Button>
    </div>
  );
}

interface Props {
  credentials: Schema<"Credential">[];
  secrets: Bound<Record<string, string>>;
  project?: string | null;
}

export function CredentialFields({ credentials, secrets, project }: Props) {
  const known = useSecrets().data?.secrets ?? [];
  return credentials.map((credential) => {
    const { variable = "", secret = "" } = credential;
    const name = secrets.value?.[variable] ?? secret;
    const named = known.filter((each) => each.name === name);
    return (
      <CredentialField
        key={variable}
        credential={credential}
        name={name}
        kept={named.find(({ user }) => user) ?? named.find((each) => each.project === project)}
        isBlamed={
          blames(secrets.refusal, `secrets.${variable}`) ||
          (Boolean(credential.registry) && blames(secrets.refusal, "registryLogins"))
        }
      />
    );
  });
}
