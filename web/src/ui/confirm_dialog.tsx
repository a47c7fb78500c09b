import type { ReactNode } from "react";
import type { Reply } from "../api/client";
import { useChange } from "../api/queries";
import { FormDialog } from "./form_dialog";

interface Props<T> {
  title: string;
  /** The verb on its button. */
  action: string;
  danger?: boolean;
  send: () => Reply<T>;
  /** The notice of success. */
  done?: string;
  /** In place of closing. */
  onDone?: (result: T) => void;
  onClose: () => void;
  /** What will happen. */
  children: ReactNode;
}

/** Asks before a change that needs no input, and shows its refusal. */
export function ConfirmDialog<T>({ send, done, onDone, children, ...rest }: Props<T>) {
  const change = useChange(send, { done, onDone: onDone ?? rest.onClose, quiet: true });
  return (
    <FormDialog danger change={change} onSubmit={() => change.mutate()} {...rest}>
      <div>{children}</div>
    </FormDialog>
  );
}
