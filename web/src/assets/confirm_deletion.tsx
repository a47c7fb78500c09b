import type { ReactNode } from "react";
import type { Reply } from "../api/client";
import { ConfirmDialog } from "../ui/confirm_dialog";

interface Props {
  name: string;
  remove: () => Reply<unknown>;
  onClose: () => void;
  /** What comes of it. */
  children: ReactNode;
}

export function ConfirmDeletion({ name, remove, ...rest }: Props) {
  return (
    <ConfirmDialog
      title={`Delete ${name}?`}
      action="Delete"
      send={remove}
      done={`Deleted ${name}`}
      {...rest}
    />
  );
}
