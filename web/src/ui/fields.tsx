import {
  Checkbox,
  MultiSelect,
  NativeSelect,
  TagsInput,
  Textarea,
  TextInput,
  type TextInputProps,
} from "@mantine/core";
import { useState, type ReactNode } from "react";
import { errorOf, orNothing, type Bound } from "./binding";
import classes from "./fields.module.css";
import { Prose, prose } from "./prose";

interface Props<Value> {
  bind: Bound<Value>;
  label?: string;
  "aria-label"?: string;
  description?: ReactNode;
  placeholder?: string;
}

export const verbatim = { autoComplete: "off", autoCapitalize: "off", spellCheck: false };
export const monospaced = { input: classes.code };

function problemOf(bind: Parameters<typeof errorOf>[0]): ReactNode {
  return prose(errorOf(bind));
}

/** Fields side by side, as many as fit. */
export function FieldRow({ children }: { children: ReactNode }) {
  return <div className={classes.row}>{children}</div>;
}

export function TextField({ bind, code, ...rest }: Props<string> & { code?: boolean }) {
  return (
    <TextInput
      {...verbatim}
      classNames={code ? monospaced : undefined}
      value={bind.value ?? ""}
      onChange={(event) => bind.set(orNothing(event.currentTarget.value))}
      error={problemOf(bind)}
      {...rest}
    />
  );
}

/** For code of several lines. */
export function CodeField({ bind, rows = 2, ...rest }: Props<string> & { rows?: number }) {
  const text = bind.value ?? "";
  return (
    <Textarea
      {...verbatim}
      classNames={monospaced}
      rows={Math.max(rows, Math.min(14, text.split("\n", 14).length))}
      resize="vertical"
      value={text}
      onChange={(event) => bind.set(orNothing(event.currentTarget.value))}
      error={problemOf(bind)}
      {...rest}
    />
  );
}

/** Undefined for text that is no number, such as "1,5". */
export function numberIn(text: string): number | undefined {
  const isNumber = /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i.test(text);
  return isNumber && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

/** What is no number cannot be sent, so the input is then marked `data-unsendable`. */
export function NumberField({ bind, ...rest }: Props<number> & Pick<TextInputProps, "w">) {
  const [typed, setTyped] = useState("");
  const value = bind.value ?? undefined;
  const text = numberIn(typed) === value ? typed : String(value ?? "");
  const isUnsendable = text.trim() !== "" && value === undefined;
  return (
    <TextInput
      {...verbatim}
      inputMode="decimal"
      value={text}
      onChange={({ currentTarget }) => {
        setTyped(currentTarget.value);
        bind.set(numberIn(currentTarget.value));
      }}
      data-unsendable={isUnsendable || undefined}
      error={isUnsendable ? "Write a number, such as 2 or 0.5." : problemOf(bind)}
      {...rest}
    />
  );
}

export type Choices<Value extends string> = readonly (Value | readonly [Value, string])[];

interface ChoiceProps<Value extends string> extends Props<Value> {
  /** Each is a value, or a value and its title. */
  choices: Choices<Value>;
}

function optionsOf<Value extends string>(choices: Choices<Value>) {
  return choices.map((choice) =>
    typeof choice === "string"
      ? { value: choice, label: choice }
      : { value: choice[0], label: choice[1] },
  );
}

/** With a placeholder, nothing need be chosen. */
export function ChoiceField<Value extends string>(props: ChoiceProps<Value>) {
  const { bind, choices, placeholder, ...rest } = props;
  const options = optionsOf(choices);
  // One that is no longer on offer must still show, since it would be sent.
  if (bind.value && !options.some(({ value }) => value === bind.value)) {
    options.push({ value: bind.value, label: bind.value });
  }
  return (
    <NativeSelect
      data={placeholder ? [{ value: "", label: placeholder }, ...options] : options}
      value={bind.value ?? ""}
      onChange={({ currentTarget }) =>
        bind.set(options.find(({ value }) => value === currentTarget.value)?.value)
      }
      error={problemOf(bind)}
      {...rest}
    />
  );
}

/** Several of the choices, in the order in which they were picked. */
export function ChoicesField<Value extends string>(
  props: Props<Value[]> & { choices: Choices<Value> },
) {
  const { bind, choices, placeholder, ...rest } = props;
  const options = optionsOf(choices);
  const known = [...options.map(({ value }) => value), ...(bind.value ?? [])];
  return (
    <MultiSelect
      classNames={{ input: classes.pills, pill: classes.pill }}
      data={options}
      value={bind.value ?? []}
      placeholder={bind.value?.length ? undefined : placeholder}
      onChange={(picked) =>
        bind.set(orNothing(picked.flatMap((name) => known.find((each) => each === name) ?? [])))
      }
      error={problemOf(bind)}
      {...rest}
    />
  );
}

/** Words of the user's own. A comma or Enter ends each. */
export function WordsField(props: Props<string[]> & { known?: string[]; repeats?: boolean }) {
  const { bind, known, repeats, placeholder, ...rest } = props;
  return (
    <TagsInput
      classNames={{ input: classes.pills, pill: classes.pill }}
      {...verbatim}
      data={known}
      allowDuplicates={repeats}
      value={bind.value ?? []}
      placeholder={bind.value?.length ? undefined : placeholder}
      onChange={(words) => bind.set(orNothing(words))}
      error={problemOf(bind)}
      {...rest}
    />
  );
}

export function NumbersField({ bind, ...rest }: Props<number[]>) {
  const set = (words: string[] = []) =>
    bind.set(orNothing(words.flatMap((word) => numberIn(word) ?? [])));
  return <WordsField repeats bind={{ ...bind, value: bind.value?.map(String), set }} {...rest} />;
}

export function CheckField({ bind, ...rest }: Omit<Props<boolean>, "placeholder">) {
  const error = problemOf(bind);
  return (
    <Checkbox
      classNames={{ label: classes.check }}
      checked={bind.value ?? false}
      onChange={(event) => bind.set(event.currentTarget.checked || undefined)}
      error={error}
      aria-invalid={error !== undefined}
      {...rest}
    />
  );
}

/** The error of a group of inputs, or of something that has no input. */
export function FieldError({ children }: { children?: string | false }) {
  return children ? (
    <div className={classes.error} tabIndex={-1} data-blamed>
      <Prose text={children} />
    </div>
  ) : null;
}

export const unsendable = "[data-unsendable]";
export const blamed = `[aria-invalid="true"], [data-blamed]`;

/** Unfolds and focuses the first match. Says whether there was one. */
export function reveal(form: Element | null, selector: string): boolean {
  const element = form?.querySelector<HTMLElement>(selector);
  element?.closest("details")?.setAttribute("open", "");
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "center" });
  return Boolean(element);
}
