import { Button, Group, Stack } from "@mantine/core";
import { useId, useState, type ReactNode } from "react";
import type { Reply } from "../api/client";
import { blames, explain } from "../api/errors";
import { patchBetween } from "../api/merge_patch";
import { useChange } from "../api/queries";
import { fieldsOf, type Fields } from "../ui/binding";
import { reveal, unsendable } from "../ui/fields";
import { Prose } from "../ui/prose";
import { Callout } from "../ui/status";
import classes from "./projects.module.css";

interface Heading {
  title: string;
  about: string;
}

/** A part of a page of settings: what it is for, and beside that its controls. */
export function Setting({ title, about, children }: Heading & { children: ReactNode }) {
  const id = useId();
  return (
    <section className={classes.setting} aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        <p>{about}</p>
      </header>
      <div>{children}</div>
    </section>
  );
}

export type Save = (patch: object) => Reply<unknown>;

interface Props<Shape> extends Heading {
  saved: Shape;
  /** The fields whose inputs show their own errors. */
  fields: readonly string[];
  save: Save;
  children: (field: Fields<Shape>) => ReactNode;
}

/** Sends only what was edited, so what somebody else has changed meanwhile stays. */
export function SettingForm<Shape extends object>(props: Props<Shape>) {
  const { title, about, saved, fields, save, children } = props;
  const [edit, setEdit] = useState<{ base: Shape; draft: Shape; savedOver?: string }>();
  const [isTouched, setTouched] = useState(false);
  const [discards, setDiscards] = useState(0);
  // What was just saved stays in the inputs until it has been read back.
  const savedText = JSON.stringify(saved);
  if (edit?.savedOver && edit.savedOver !== savedText) setEdit(undefined);

  const change = useChange(() => save(edit ? patchBetween(edit.base, edit.draft) : {}), {
    done: "Saved",
    onDone: () => {
      setEdit((now) => now && { base: now.draft, draft: now.draft, savedOver: savedText });
      setTouched(false);
    },
    quiet: true,
  });
  const update = (next: (before: Shape) => Shape) => {
    setEdit((now) => ({ base: now?.base ?? saved, draft: next(now?.draft ?? saved) }));
    setTouched(true);
  };
  const discard = () => {
    setEdit(undefined);
    setTouched(false);
    setDiscards(discards + 1);
    change.reset();
  };

  return (
    <Setting title={title} about={about}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!reveal(event.currentTarget, unsendable) && !change.isPending) change.mutate();
        }}
      >
        <Stack gap="sm" key={discards}>
          {children(fieldsOf(edit?.draft ?? saved, update, change.error))}
          {change.error && !fields.some((field) => blames(change.error, field)) && (
            <Callout tone="bad"><Prose text={explain(change.error)} /></Callout>
          )}
        </Stack>
        <Group gap="xs" mt="md">
          <Button
            type="submit"
            variant={isTouched ? "filled" : "default"}
            loading={change.isPending}
          >
            Save
          </Button>
          {isTouched && (
            <Button variant="default" onClick={discard}>
              Discard
            </Button>
          )}
        </Group>
      </form>
    </Setting>
  );
}
