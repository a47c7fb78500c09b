import { Box, Input, Stack } from "@mantine/core";
import type { Schema } from "../api/types";
import { counted } from "../format/quantities";
import { errorOfWhole, within, type Binding } from "../ui/binding";
import { CodeBlock } from "../ui/code_block";
import { DataTable } from "../ui/data_table";
import {
  CheckField,
  ChoiceField,
  FieldError,
  FieldRow,
  NumberField,
  numberIn,
  TextField,
} from "../ui/fields";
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

function beginningOf(text: string): string {
  const shown = text.slice(0, 2000).split("\n", 20).join("\n");
  return shown.trimEnd() === text.trimEnd() ? shown : `${shown}\n…`;
}

function Samples({ preview }: { preview: Preview }) {
  const { runs, samples, parameters, seed, seedGiven } = preview;
  const isDrawnAnew = seed !== null && !seedGiven;
  return (
    <Input.Wrapper
      label={
        samples.length < runs
          ? `The first ${samples.length} of ${counted(runs, "run")}`
          : `Its ${counted(runs, "run")}`
      }
      labelElement="div"
      description={isDrawnAnew && "These are examples. Give a seed to get the very same."}
    >
      <Box mb={5}>
        <DataTable
          label="Samples"
          rows={samples}
          rowKey={({ index }) => index}
          columns={[
            { title: "#", width: 48, cell: ({ index }) => (index === 0 ? "Nominal" : index) },
            ...parameters.map((name) => ({
              title: name,
              align: samples.every(({ values }) => numberIn(values[name] ?? "") !== undefined)
                ? ("right" as const)
                : undefined,
              cell: ({ values }: Preview["samples"][number]) => values[name],
            })),
          ]}
        />
      </Box>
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
  return (
    <Section title="Sweep" note="Each value reaches a run as a variable of its name">
      <Stack gap={14}>
        <FieldRow>
          <ChoiceField
            bind={{ ...field("method"), value: method, set: choose }}
            label="Method"
            choices={methods}
          />
          {isSampled && <NumberField bind={field("samples")} label="Samples" />}
          {isSampled && (
            <NumberField bind={field("seed")} label="Seed" placeholder="Drawn for you" />
          )}
          <NumberField bind={field("parallel")} label="Runs at once" placeholder="No limit" />
        </FieldRow>
        {method === "table" && <TableField bind={field("table")} />}
        <ParameterRows bind={field("parameters")} isSampled={isSampled} />
        <FieldError>{errorOfWhole(bind)}</FieldError>
        <TemplateFiles bind={field("templates")} />
        <FieldRow>
          <TextField
            bind={field("postProcess")}
            label="Post-processing"
            code
            placeholder="None"
            description="A command that prints results: a name, a tab, a value"
          />
          <NumberField
            bind={field("maxFailures")}
            label="Runs that may fail"
            placeholder="Any number"
          />
        </FieldRow>
        {method !== "table" && (
          <CheckField bind={field("nominal")} label="Add a run with the nominal values" />
        )}
        {preview && preview.samples.length > 0 && <Samples preview={preview} />}
        {preview?.files.map(({ path, content }) => (
          <Input.Wrapper key={path} label={`${path}, as run 1 gets it`} labelElement="div">
            <CodeBlock label={path} text={beginningOf(content)} />
          </Input.Wrapper>
        ))}
      </Stack>
    </Section>
  );
}
