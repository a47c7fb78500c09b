import { Link } from "@tanstack/react-router";
import { useSecrets } from "../api/reads";
import type { Spec } from "../api/types";
import type { Bound, Fields } from "../ui/binding";
import { ChoiceField, CodeField, TextField } from "../ui/fields";
import { Fold } from "../ui/fold";
import { PairsField } from "./named_rows";
import { count, listed } from "./summaries";

interface Props {
  field: Fields<Spec>;
  spec: Spec;
  /** MODEL then has an input of its own. */
  hasModel: boolean;
}

export function VariableFields({ field, spec, hasModel }: Props) {
  const env = field("env");
  const { MODEL, ...others } = spec.env ?? {};
  const variables: Bound<Record<string, string>> = hasModel
    ? { ...env, value: others, set: (rows) => env.set(MODEL ? { MODEL, ...rows } : rows) }
    : env;
  const secrets = (useSecrets().data?.secrets ?? []).filter(
    ({ user, project }) => user !== null || project === spec.project,
  );
  const summary = listed(
    count(variables.value ?? {}, "variable"),
    count(spec.secrets, "secret"),
    count(spec.labels, "label"),
  );
  return (
    <Fold title="Variables and secrets" summary={summary}>
      <PairsField
        key={String(hasModel)}
        bind={variables}
        blank=""
        label="Variables"
        noun="variable"
        placeholder="NAME"
      >
        {(bind, label) => <CodeField bind={bind} aria-label={label} rows={1} placeholder="Value" />}
      </PairsField>
      <PairsField
        bind={field("secrets")}
        blank=""
        label="Secrets"
        noun="secret"
        placeholder="VARIABLE"
        isQuiet={Boolean(spec.software)}
        description={
          <>
            Each variable gets the value of a <Link to="/secrets">secret</Link>, which no spec
            shows.
          </>
        }
      >
        {(bind, label) => (
          <ChoiceField
            bind={bind}
            aria-label={label}
            placeholder="Choose a secret"
            choices={[...new Set(secrets.map(({ name }) => name))]}
          />
        )}
      </PairsField>
      <PairsField bind={field("labels")} blank="" label="Labels" noun="label" placeholder="Name">
        {(bind, label) => <TextField bind={bind} aria-label={label} placeholder="Value" />}
      </PairsField>
    </Fold>
  );
}
