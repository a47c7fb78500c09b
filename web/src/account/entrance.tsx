import { Button, Stack } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";
import { blames, explain } from "../api/errors";
import { Brand } from "../shell/brand";
import { Callout } from "../ui/status";
import classes from "./account.module.css";

interface Props {
  title: string;
  words?: ReactNode;
  /** The other ways on from here. */
  foot?: ReactNode;
  children?: ReactNode;
}

/** A page for somebody who is not yet let in. */
export function Entrance({ title, words, foot, children }: Props) {
  useDocumentTitle(`${title} · Drover`);
  return (
    <main className={classes.entrance}>
      <div className={classes.column}>
        <Brand />
        <div>
          <h1>{title}</h1>
          {words && <p className={classes.words}>{words}</p>}
        </div>
        {!window.isSecureContext && (
          <Callout tone="wait">
            This connection is not encrypted, so others on the network can read what you type.
          </Callout>
        )}
        {children}
        {foot && <div className={classes.foot}>{foot}</div>}
      </div>
    </main>
  );
}

interface FormProps {
  action: string;
  change: { isPending: boolean; error: Error | null };
  /** The API's fields whose inputs show their own errors. Others appear above the button. */
  fields?: readonly string[];
  /** For a form that is not the page's first choice. */
  secondary?: boolean;
  onSubmit: () => void;
  children: ReactNode;
}

/** One column of inputs, and a button as wide. */
export function StepForm({
  action,
  change,
  fields = [],
  secondary,
  onSubmit,
  children,
}: FormProps) {
  const isShownAbove = fields.some((field) => blames(change.error, field));
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!change.isPending) onSubmit();
      }}
    >
      <Stack gap="sm">
        {children}
        {change.error && !isShownAbove && <Callout tone="bad">{explain(change.error)}</Callout>}
        <Button
          type="submit"
          size="sm"
          mt={4}
          variant={secondary ? "default" : "filled"}
          loading={change.isPending}
        >
          {action}
        </Button>
      </Stack>
    </form>
  );
}
