// Maps as rows, which may for a while have no name, or another's.

import { Button, Input, Stack, TextInput, type TextInputProps } from "@mantine/core";
import { Plus, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { blames } from "../api/errors";
import { errorOf, type Binding, type Bound } from "../ui/binding";
import { FieldError, monospaced, verbatim } from "../ui/fields";
import { IconButton } from "../ui/icon_button";
import classes from "./submit.module.css";

export interface NamedRow<Value> {
  key: number;
  /** For the TextInput of its name. */
  nameProps: TextInputProps;
  value: Binding<Value>;
  remove: () => void;
}

/** `blank` is a new row's value, and is sent for one whose value is emptied. */
export function useNamedRows<Value>(bind: Bound<Record<string, Value>>, blank: Value) {
  const [rows, setRows] = useState(() =>
    Object.entries(bind.value ?? {}).map(([name, value], key) => ({
      key,
      name,
      value: value ?? undefined,
      isNew: false,
    })),
  );
  const keep = (next: typeof rows) => {
    setRows(next);
    const named = next.filter(({ name }) => name !== "");
    const entries = named.map(({ name, value }) => [name, value ?? blank] as const);
    bind.set(entries.length > 0 ? Object.fromEntries(entries) : undefined);
  };
  const shown = rows.map((row): NamedRow<Value> => {
    const change = (part: Partial<typeof row>) =>
      keep(rows.map((each) => (each === row ? { ...row, ...part } : each)));
    const problem =
      row.name === ""
        ? row.value !== undefined && "Give it a name."
        : rows.find(({ name }) => name === row.name) !== row && "Another row has this name.";
    return {
      key: row.key,
      nameProps: {
        ...verbatim,
        classNames: monospaced,
        autoFocus: row.isNew,
        value: row.name,
        onChange: (event) => change({ name: event.currentTarget.value.trim() }),
        error: problem,
        ...(problem && { "data-unsendable": true }),
      },
      value: {
        value: row.value,
        field: `${bind.field}.${row.name}`,
        refusal: bind.refusal,
        set: (value) => change({ value: value ?? undefined }),
        update: (make) => change({ value: make(row.value) ?? undefined }),
      },
      remove: () => keep(rows.filter((each) => each !== row)),
    };
  });
  const key = Math.max(-1, ...rows.map((row) => row.key)) + 1;
  return {
    rows: shown,
    add: () => setRows([...rows, { key, name: "", value: undefined, isNew: true }]),
    /** One that is about none of the rows. */
    error: shown.some(({ value }) => blames(bind.refusal, value.field)) ? undefined : errorOf(bind),
  };
}

export function AddButton({ noun, onClick }: { noun: string; onClick: () => void }) {
  return (
    <div>
      <Button variant="default" leftSection={<Plus size={14} />} onClick={onClick}>
        Add {noun}
      </Button>
    </div>
  );
}

export function RemoveButton({ what, onClick }: { what: string; onClick: () => void }) {
  return <IconButton icon={X} size={30} label={`Remove ${what}`} onClick={onClick} />;
}

interface Props<Value> {
  bind: Bound<Record<string, Value>>;
  blank: Value;
  label: string;
  /** What one row is, such as "variable". */
  noun: string;
  placeholder: string;
  description?: ReactNode;
  /** For an error that another part of the form may show. */
  isQuiet?: boolean;
  children: (value: Bound<Value>, label: string) => ReactNode;
}

/** Names, each with one input for its value. */
export function PairsField<Value>(props: Props<Value>) {
  const { bind, blank, label, noun, placeholder, description, isQuiet, children } = props;
  const { rows, add, error } = useNamedRows(bind, blank);
  return (
    <Input.Wrapper label={label} labelElement="div" description={description}>
      <Stack gap={6} mb={description ? 5 : 0}>
        {rows.map(({ key, nameProps, value, remove }, place) => (
          <div key={key} className={classes.pair}>
            <TextInput
              aria-label={`Name of ${noun} ${place + 1}`}
              placeholder={placeholder}
              {...nameProps}
            />
            {children(value, `Value of ${noun} ${place + 1}`)}
            <RemoveButton what={`${noun} ${place + 1}`} onClick={remove} />
          </div>
        ))}
        <AddButton noun={noun} onClick={add} />
        <FieldError>{!isQuiet && error}</FieldError>
      </Stack>
    </Input.Wrapper>
  );
}
