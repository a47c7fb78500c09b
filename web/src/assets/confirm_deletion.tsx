import type { ReactNode } from "react";
import type { Reply } from "../api/client";
import { useChange } from "../api/queries";
import { FormDialog } from "../ui/form_dialog";

interface Props {
  name: string;
  remove: () => Reply<unknown>;
  onClose: () => void;
  /** What comes of it. */
  children: ReactNode;
}

export function ConfirmDeletion({ name, remove, onClose, children }: Props) {
  const change = useChange(remove, { quiet: true, done: `Deleted ${name}`, onDone: onClose });
  return (
    <FormDialog
      title={`Delete ${name}?`}
      action="Delete"
      danger
      change={change}
      onSubmit={() => change.mutate()}
      onClose={onClose}
    >
      {children}
    </FormDialog>
  );
}
