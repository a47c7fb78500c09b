import { Fragment, type ReactNode } from "react";
import classes from "./figures.module.css";
import { toneColor, type Tone } from "./status";

/** Names and values. One whose value is null, undefined, false or empty is left out. */
export function Facts({ items }: { items: readonly (readonly [string, ReactNode])[] }) {
  return (
    <dl className={classes.facts}>
      {items
        .filter(([, value]) => value === 0 || Boolean(value))
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

/** A row of Stat. */
export function Stats({ children }: { children: ReactNode }) {
  return <dl className={classes.stats}>{children}</dl>;
}

export function Stat({
  label,
  value,
  note,
}: {
  label: string;
  value: ReactNode;
  note?: ReactNode;
}) {
  return (
    <div className={classes.stat}>
      <dt>{label}</dt>
      <dd className={classes.value}>{value}</dd>
      {note && <dd className={classes.note}>{note}</dd>}
    </div>
  );
}

interface MeterProps {
  label: string;
  value: number;
  of: number;
  tone?: Tone;
}

export function Meter({ label, value, of, tone }: MeterProps) {
  const percent = of > 0 ? Math.max(0, Math.min(100, (value / of) * 100)) : 0;
  return (
    <div
      className={classes.meter}
      role="meter"
      aria-label={label}
      aria-valuenow={Math.round(percent)}
    >
      <div style={{ width: `${percent}%`, background: tone ? toneColor(tone) : "var(--accent)" }} />
    </div>
  );
}
