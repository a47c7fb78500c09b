import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import classes from "./fold.module.css";

interface Props {
  title: string;
  /** What is set within, to be seen while it is folded. */
  summary?: string;
  startsOpen?: boolean;
  children: ReactNode;
}

/** A section of a form. Its fields exist while it is folded, so that `reveal` finds them. */
export function Fold({ title, summary, startsOpen = false, children }: Props) {
  const [isOpenAtFirst] = useState(startsOpen);
  return (
    <details className={classes.fold} open={isOpenAtFirst} aria-label={title}>
      <summary>
        <ChevronRight size={14} aria-hidden />
        <h2>{title}</h2>
        <span className={classes.summary}>{summary}</span>
        <span className={classes.mark}>Has an error</span>
      </summary>
      <div className={classes.body}>{children}</div>
    </details>
  );
}
