import { Input, Stack } from "@mantine/core";
import { ApiError } from "../api/errors";
import type { Schema } from "../api/types";
import { counted } from "../format/quantities";
import { errorOf, within, type Binding } from "../ui/binding";
import { CodeBlock } from "../ui/code_block";
import { DataTable } from "../ui/data_table";
import { CheckField, ChoiceField, FieldError, FieldRow, NumberField, TextField } from "../ui/fields";
import { Fold } from "../ui/fold";
import { Section } from "../ui/page";
import { ParameterRows } from "./parameter_rows";
import { TableField, TemplateFiles } from "./sweep_files";

type Sweep = Schema<"SweepSpec">;
type Preview = Schema<"SweepPreview">;

const methods = [
  ["grid", "Grid: every combination"],
  ["table", "Table: a run for each row"],
  ["monte-carlo", "Monte Carlo"],
  ["latin-hypercube", "Latin hypercube"],
  ["sobol", "Sobol sequence"],
  ["saltelli", "Saltelli, for sensitivity"],
] as const;

function Samples({ preview }: { preview: Preview }) {
  const { runs, samples, parameters, seed, seedGiven } = preview;
  const isDrawnAnew = seed !== null && !seedGiven;
  return (
    <Input.Wrapper
      label={samples.length < runs ? `The first ${samples.length} of ${counted(runs, "run")}` : `Its ${counted(runs, "run")}`}
      labelElement="div"
      description={isDrawnAnew && "These are examples. Give a seed to get the very same."}
    >
      <Stack gap={6} mb={5}>
        <DataTable
          label="Samples"
          rows={samples}
          rowKey={({ index }) => index}
          columns={[
            { title: "#", width: 48, cell: ({ index }) => (index === 0 ? "Nominal" : index) },
            ...parameters.map((name) => ({
              title: name,
              align: "right" as const,
              cell: ({ values }: Preview["samples"][number]) => values[name],
            })),
          ]}
        />
        {preview.files.map(({ path, content, truncated }) => (
          <Fold key={path} title={path} summary="As run 1 gets it">
            <CodeBlock label={path} text={truncated ? `${content}…` : content} />
          </Fold>
        ))}
      </Stack>
    </Input.Wrapper>
  );
}

export function SweepFields({ bind, preview }: { bind: Binding<Sweep>; preview?: Preview | null }) {
  const field = within(bind, {});
  const { table, samples } = bind.value ?? {};
  const method = bind.value?.method ?? (table ? "table" : samples ? "monte-carlo" : "grid");
  const isSampled = method !== "grid" && method !== "table";
  const choose = (next: Sweep["method"]) =>
    bind.update((before) => ({
      ...before,
      method: next,
      earlierSamples: undefined,
      ...(next === "table" ? { nominal: undefined } : { table: undefined }),
      ...(next === "grid" || next === "table"
        ? { samples: undefined, seed: undefined, stopWhen: undefined }
        : { samples: before?.samples ?? 128 }),
    }));
  const blamed = bind.refusal instanceof ApiError ? bind.refusal.detail.field : null;
  return (
    <Section title="Sweep" note="Each value reaches a run as a variable of its name">
      <Stack gap={14}>
        <FieldRow>
          <ChoiceField bind={{ ...field("method"), value: method, set: choose }} label="Method" choices={methods} />
          {isSampled && <NumberField bind={field("samples")} label="Samples" />}
          {isSampled && <NumberField bind={field("seed")} label="Seed" placeholder="Drawn for you" />}
          <NumberField bind={field("parallel")} label="Runs at once" placeholder="No limit" />
        </FieldRow>
        {method === "table" && <TableField bind={field("table")} />}
        <ParameterRows bind={field("parameters")} isSampled={isSampled} />
        <FieldError>{blamed === "sweep" && errorOf(bind)}</FieldError>
        <TemplateFiles bind={field("templates")} />
        <FieldRow>
          <TextField
            bind={field("postProcess")}
            label="Command that reports results"
            code
            placeholder="None: the command itself does"
            description="A result is a line of output: its name, a tab, its value"
          />
          <NumberField bind={field("maxFailures")} label="Runs that may fail" placeholder="Any number" />
        </FieldRow>
        {method !== "table" && <CheckField bind={field("nominal")} label="Add a run with the nominal values" />}
        {preview && preview.samples.length > 0 && <Samples preview={preview} />}
      </Stack>
    </Section>
  );
}
