import { useState, type ReactNode } from "react";
import classes from "./charts.module.css";

export interface Entry {
  name: string;
  color: string;
  dashed?: boolean;
  value?: string;
}

export interface Hiding {
  hidden: ReadonlySet<string>;
  setHidden: (names: ReadonlySet<string>) => void;
}

/** The names that a legend has switched off. */
export function useHiding(): Hiding {
  const [hidden, setHidden] = useState<ReadonlySet<string>>(new Set());
  return { hidden, setHidden };
}

interface Props extends Hiding {
  label: string;
  entries: readonly Entry[];
  children: ReactNode;
}

/** Puts a legend to the right of a plot, or beneath it where there is little room. */
export function WithLegend({ label, entries, hidden, setHidden, children }: Props) {
  const toggle = (name: string, alone: boolean) => {
    const others = entries.map((entry) => entry.name).filter((other) => other !== name);
    if (alone) {
      const isAlone = !hidden.has(name) && others.every((other) => hidden.has(other));
      setHidden(new Set(isAlone ? [] : others));
    } else {
      const next = new Set(hidden);
      if (!next.delete(name)) next.add(name);
      setHidden(next);
    }
  };
  if (entries.length === 0) return children;
  return (
    <div className={classes.container}>
      <div className={classes.withLegend}>
        {children}
        <div className={classes.legend} role="group" aria-label={`Legend of ${label}`}>
          {entries.map(({ name, color, dashed, value }) => (
            <button
              key={name}
              type="button"
              className={classes.row}
              aria-pressed={!hidden.has(name)}
              onClick={(event) => toggle(name, event.shiftKey)}
            >
              <span className={classes.swatch} style={{ color }} data-dashed={dashed} />
              <span className={classes.name}>{name}</span>{" "}
              {value && <span className={classes.value}>{value}</span>}
            </button>
          ))}
        </div>
      </div>
    </div>
  );
}
