import { Button, Group, Stack } from "@mantine/core";
import { useId, useState, type ReactNode } from "react";
import type { Reply } from "../api/client";
import { blames, explain } from "../api/errors";
import { patchBetween } from "../api/merge_patch";
import { queryClient, useChange } from "../api/queries";
import { fieldsOf, type Fields } from "../ui/binding";
import { reveal, unsendable } from "../ui/fields";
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
  const [edit, setEdit] = useState<{ base: Shape; draft: Shape }>();
  const [discards, setDiscards] = useState(0);
  const send = async () => {
    const reply = await save(edit ? patchBetween(edit.base, edit.draft) : {});
    // The draft must stay until `saved` has caught up, or the old values would flash by.
    await queryClient.invalidateQueries();
    return reply;
  };
  const change = useChange(send, { done: "Saved", onDone: () => setEdit(undefined), quiet: true });
  const update = (next: (before: Shape) => Shape) =>
    setEdit((now) => ({ base: now?.base ?? saved, draft: next(now?.draft ?? saved) }));
  const discard = () => {
    setEdit(undefined);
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
            <Callout tone="bad">{explain(change.error)}</Callout>
          )}
        </Stack>
        <Group gap="xs" mt="md">
          <Button type="submit" variant={edit ? "filled" : "default"} loading={change.isPending}>
            Save
          </Button>
          {edit && (
            <Button variant="default" onClick={discard}>
              Discard
            </Button>
          )}
        </Group>
      </form>
    </Setting>
  );
}
