import { useDocumentTitle } from "@mantine/hooks";
import { Link } from "@tanstack/react-router";
import { useId, type ReactNode } from "react";
import classes from "./page.module.css";

interface HeadingProps {
  title: string;
  /** A few dim words beside the title. */
  note?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

interface PageProps extends HeadingProps {
  parent?: { title: string; to: string };
  /** The children get all the room, in a flex row with no padding, and scroll by themselves. */
  fill?: boolean;
}

/** A page inside the shell. Its children are spaced as sections. */
export function Page({ title, note, actions, parent, fill, children }: PageProps) {
  useDocumentTitle(`${title} · Drover`);
  return (
    <div className={classes.page}>
      <div className={classes.header}>
        {parent && (
          <Link to={parent.to} className={classes.parent} activeOptions={{ exact: true }}>
            {parent.title}
          </Link>
        )}
        <h1 className={classes.title}>{title}</h1>
        {note && <span className={classes.note}>{note}</span>}
        {actions && <div className={classes.actions}>{actions}</div>}
      </div>
      {fill ? (
        <div className={classes.fill}>{children}</div>
      ) : (
        <div className={classes.scroller} tabIndex={0} role="group" aria-label={`${title} page`}>
          <div className={classes.body}>{children}</div>
        </div>
      )}
    </div>
  );
}

export function Section({ title, note, actions, children }: HeadingProps) {
  const id = useId();
  return (
    <section className={classes.section} aria-labelledby={id}>
      <div className={classes.sectionHeader}>
        <h2 id={id}>{title}</h2>
        {note && <span className={classes.note}>{note}</span>}
        {actions && <div className={classes.actions}>{actions}</div>}
      </div>
      {children}
    </section>
  );
}
