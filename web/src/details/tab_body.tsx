import type { ReactNode } from "react";
import classes from "./details.module.css";

/** What scrolls in a tab, by the keyboard too. */
export function TabBody({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className={classes.scroller} tabIndex={0} role="group" aria-label={label}>
      {children}
    </div>
  );
}

export function Toolbar({ children }: { children: ReactNode }) {
  return <div className={classes.toolbar}>{children}</div>;
}
