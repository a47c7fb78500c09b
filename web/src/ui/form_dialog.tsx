import { Button, Group, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { blames, explain } from "../api/errors";
import { Dialog } from "./dialog";
import { Callout } from "./status";

interface Props {
  title: string;
  /** The verb on its button. */
  action: string;
  /** For what cannot be undone. With a sentence for children, this is a confirmation. */
  danger?: boolean;
  /** From useChange with `quiet`. Close the dialog in its `onDone`. */
  change: { isPending: boolean; error: Error | null };
  /** The API's fields whose inputs show their own errors, by `errorAt`. Others appear at the foot. */
  fields?: readonly string[];
  size?: "md" | "lg" | "xl";
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** Open for as long as it is rendered. Give its first input `data-autofocus`. */
export function FormDialog(props: Props) {
  const { title, action, danger, change, fields = [], size, onSubmit, onClose, children } = props;
  const isShownAbove = fields.some((field) => blames(change.error, field));
  return (
    <Dialog title={title} size={size} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          if (!change.isPending) onSubmit();
        }}
      >
        <Stack gap="sm">
          {children}
          {change.error && !isShownAbove && <Callout tone="bad">{explain(change.error)}</Callout>}
          <Group justify="flex-end" gap="xs" mt="xs">
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" color={danger ? "red" : undefined} loading={change.isPending}>
              {action}
            </Button>
          </Group>
        </Stack>
      </form>
    </Dialog>
  );
}
