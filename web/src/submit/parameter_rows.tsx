import { Input, NativeSelect, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import { blames } from "../api/errors";
import type { Schema } from "../api/types";
import { errorOf, within, type Bound } from "../ui/binding";
import { FieldError, NumberField, NumbersField, WordsField } from "../ui/fields";
import { AddButton, RemoveButton, useNamedRows, type NamedRow } from "./named_rows";
import classes from "./submit.module.css";

type Parameter = Schema<"SweepParameter">;
type Key = Exclude<keyof Parameter, "distribution" | "nominal">;

interface Form {
  title: string;
  distribution?: NonNullable<Parameter["distribution"]>;
  keys: Key[];
  /** Its `min` and `max` may be left out. */
  isBoundless?: boolean;
}

const listed: Form = { title: "List", keys: ["values"] };
const byCount: Form = { title: "Range, by count", keys: ["min", "max", "count"] };
const byStep: Form = { title: "Range, by step", keys: ["min", "max", "step"] };
const integers: Form = { title: "Whole numbers", distribution: "integer", keys: ["min", "max"] };

function bounded(title: string, distribution: Form["distribution"], ...keys: Key[]): Form {
  return { title, distribution, keys: [...keys, "min", "max"], isBoundless: true };
}

const unsampled = [listed, byCount, byStep, integers];
const forms: Form[] = [
  ...unsampled,
  { title: "Uniform", distribution: "uniform", keys: ["min", "max"] },
  bounded("Normal", "normal", "mean", "stddev"),
  { title: "Triangular", distribution: "triangular", keys: ["min", "mode", "max"] },
  { title: "Log-uniform", distribution: "log-uniform", keys: ["min", "max"] },
  bounded("Lognormal", "lognormal", "mu", "sigma"),
  bounded("Exponential", "exponential", "rate", "mean"),
  bounded("Weibull", "weibull", "shape", "scale"),
  bounded("Gamma", "gamma", "shape", "scale"),
  bounded("Beta", "beta", "alpha", "beta"),
  { title: "Weighted choice", distribution: "choice", keys: ["values", "weights"] },
];

function formOf({ distribution, step, min }: Parameter): Form {
  if (distribution) return forms.find((form) => form.distribution === distribution) ?? listed;
  return step != null ? byStep : min != null ? byCount : listed;
}

function titleOf(key: Key): string {
  return key === "stddev" ? "Std. dev." : key.charAt(0).toUpperCase() + key.slice(1);
}

interface RowProps {
  row: NamedRow<Parameter>;
  number: number;
  isSampled: boolean;
}

function ParameterRow({ row: { nameProps, value, remove }, number, isSampled }: RowProps) {
  const [form, setForm] = useState(() => formOf(value.value ?? {}));
  const field = within(value, {});
  const choose = (title: string) => {
    const next = forms.find((each) => each.title === title) ?? listed;
    const kept = Object.entries(value.value ?? {}).filter(([key]) =>
      next.keys.some((each) => each === key),
    );
    setForm(next);
    value.set({ distribution: next.distribution, ...Object.fromEntries(kept) });
  };
  const input = (key: Key) => {
    const label = titleOf(key);
    if (key === "values") {
      return (
        <WordsField
          key={key}
          bind={field(key)}
          label={label}
          repeats
          placeholder="A comma ends each"
        />
      );
    }
    if (key === "weights")
      return <NumbersField key={key} bind={field(key)} label={label} placeholder="Equal" />;
    const isOptional = form.isBoundless && (key === "min" || key === "max");
    return (
      <NumberField
        key={key}
        bind={field(key)}
        label={label}
        placeholder={isOptional ? "None" : undefined}
      />
    );
  };
  const isAtInput = form.keys.some((key) => blames(value.refusal, field(key).field));
  return (
    <div role="group" aria-label={`Parameter ${number}`}>
      <div className={classes.item}>
        <div className={classes.parameter}>
          <TextInput label="Name" {...nameProps} />
          <NativeSelect
            label="Takes"
            data={forms
              .filter((each) => isSampled || each === form || unsampled.includes(each))
              .map(({ title }) => title)}
            value={form.title}
            onChange={(event) => choose(event.currentTarget.value)}
          />
          <div className={classes.numbers}>{form.keys.map(input)}</div>
        </div>
        <RemoveButton what={`parameter ${number}`} onClick={remove} />
      </div>
      <FieldError>{!isAtInput && errorOf(value)}</FieldError>
    </div>
  );
}

export function ParameterRows({
  bind,
  isSampled,
}: {
  bind: Bound<Record<string, Parameter>>;
  isSampled: boolean;
}) {
  const { rows, add, error } = useNamedRows(bind, {});
  return (
    <Stack gap={8}>
      {rows.length === 0 && (
        <Input.Label labelElement="div" mb={-5}>
          Parameters
        </Input.Label>
      )}
      {rows.map((row, place) => (
        <ParameterRow key={row.key} row={row} number={place + 1} isSampled={isSampled} />
      ))}
      <AddButton noun="parameter" onClick={add} />
      <FieldError>{error}</FieldError>
    </Stack>
  );
}
