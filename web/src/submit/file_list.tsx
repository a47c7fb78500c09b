import { File as FileIcon } from "lucide-react";
import { Children, type ReactNode } from "react";
import { RemoveButton } from "./named_rows";
import classes from "./submit.module.css";

export function FileList({ label, children }: { label: string; children: ReactNode }) {
  if (Children.toArray(children).length === 0) return null;
  return (
    <ul className={classes.files} aria-label={label}>
      {children}
    </ul>
  );
}

interface RowProps {
  name: string;
  onRemove: () => void;
  children?: ReactNode;
}

export function FileRow({ name, onRemove, children }: RowProps) {
  return (
    <li>
      <FileIcon size={14} aria-hidden />
      <span className={classes.fileName}>{name}</span>
      {children}
      <RemoveButton what={name} onClick={onRemove} />
    </li>
  );
}
