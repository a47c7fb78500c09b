import { useId, type ReactNode } from "react";
import classes from "./chart_panel.module.css";

/** As many columns of ChartPanel as fit. */
export function ChartGrid({ children }: { children: ReactNode }) {
  return <div className={classes.grid}>{children}</div>;
}

interface Props {
  title: string;
  /** A few dim words beside the title. */
  note?: ReactNode;
  actions?: ReactNode;
  /** A sentence beneath the chart. */
  caption?: ReactNode;
  children: ReactNode;
}

export function ChartPanel({ title, note, actions, caption, children }: Props) {
  const id = useId();
  return (
    <figure className={classes.panel} aria-labelledby={id}>
      <div className={classes.header}>
        <div className={classes.title}>
          <h3 id={id}>{title}</h3>
          {note && <span className={classes.note}>{note}</span>}
        </div>
        {actions && <div className={classes.actions}>{actions}</div>}
      </div>
      {children}
      {caption && <figcaption className={classes.note}>{caption}</figcaption>}
    </figure>
  );
}

/** Holds the place of a chart that has nothing to draw. */
export function NotAvailable({ children }: { children: ReactNode }) {
  return (
    <div className={classes.absent}>
      <strong>Not available</strong> <span>{children}</span>
    </div>
  );
}
