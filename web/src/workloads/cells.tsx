import { createContext, useContext, type ComponentProps, type ReactNode } from "react";
import type { Workload } from "../api/types";
import { formatDuration, formatTime } from "../format/time";
import { Nothing } from "../ui/data_table";
import { Tag } from "../ui/status";
import { Time, useNow } from "../ui/time";
import classes from "./cells.module.css";

/** Tab reaches the controls of only the row that has the cursor. */
export const RowTabIndex = createContext(-1);

export type Part = "pods" | "connections" | "dataSources";

/** Opens a list of a workload's parts. */
export const ShowPart = createContext<(workload: Workload, part: Part) => void>(() => undefined);

export function CellButton(props: ComponentProps<"button">) {
  const tabIndex = useContext(RowTabIndex);
  return <button type="button" {...props} className={classes.button} tabIndex={tabIndex} />;
}

interface PartProps {
  workload: Workload;
  part: Part;
  label: string;
  children: ReactNode;
}

export function PartButton({ workload, part, label, children }: PartProps) {
  const show = useContext(ShowPart);
  return (
    <CellButton aria-label={label} aria-haspopup="dialog" onClick={() => show(workload, part)}>
      {children}
    </CellButton>
  );
}

/** The first of some names, and how many more there are. */
export function Names({ names }: { names: readonly string[] }) {
  return (
    <span className={classes.line} title={names.join(", ")}>
      <span className={classes.clipped}>{names[0]}</span>
      {names.length > 1 && <span className={classes.dim}>+{names.length - 1}</span>}
    </span>
  );
}

export function NameCell({ workload }: { workload: Workload }) {
  const { id, name, external, project, user, createdAt } = workload;
  return (
    <>
      <span className={classes.line}>
        <span className={classes.name} title={name}>
          {name}
        </span>
        <span className={classes.id}>{id}</span>
        {external && <Tag>External</Tag>}
      </span>
      <span className={classes.second}>
        {project} · {user} · <Time at={createdAt} />
      </span>
    </>
  );
}

export function TimeLeft({ until }: { until: string }) {
  const seconds = (Date.parse(until) - useNow()) / 1000;
  if (seconds <= 0) return <Nothing />;
  return <span title={`Until ${formatTime(until)}`}>{formatDuration(Math.ceil(seconds))}</span>;
}

export function NotAvailable({ why }: { why: string }) {
  return (
    <span className={classes.dim} title={why}>
      Not available
    </span>
  );
}
