import { Loader } from "@mantine/core";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { CodeBlock } from "./code_block";
import classes from "./empty.module.css";
import { Prose } from "./prose";

interface Props {
  icon: LucideIcon;
  title: string;
  /** What this is for, or why there is nothing. */
  children?: ReactNode;
  action?: ReactNode;
  /** The same step in the CLI. */
  command?: string;
}

export function Empty({ icon: Icon, title, children, action, command }: Props) {
  return (
    <div className={classes.empty}>
      <Icon size={18} className={classes.icon} aria-hidden />
      <div className={classes.title}>{title}</div>
      {children && (
        <div className={classes.text}>
          {typeof children === "string" ? <Prose text={children} /> : children}
        </div>
      )}
      {action && <div className={classes.next}>{action}</div>}
      {command && (
        <div className={classes.next}>
          <CodeBlock label="command" text={command} />
        </div>
      )}
    </div>
  );
}

export function Loading() {
  return (
    <div className={`${classes.empty} ${classes.late}`} role="status" aria-label="Loading">
      <Loader />
    </div>
  );
}
