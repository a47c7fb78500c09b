import { CircleAlert, CircleCheck, Info } from "lucide-react";
import type { ReactNode } from "react";
import type { Phase } from "../api/types";
import { Prose } from "./prose";
import classes from "./status.module.css";

export type Tone = "good" | "busy" | "wait" | "bad" | "plain";

export function toneColor(tone: Tone): string {
  return tone === "plain" ? "var(--text-dim)" : `var(--${tone})`;
}

function colors(tone: Tone): Record<string, string> {
  const soft = tone === "plain" ? "var(--surface-hover)" : `var(--${tone}-soft)`;
  return { "--tone": toneColor(tone), "--tone-soft": soft };
}

interface Props {
  tone?: Tone;
  children: ReactNode;
}

/** A dot and a word. A hollow dot is for what is on its way. */
export function Status({ tone = "plain", hollow, children }: Props & { hollow?: boolean }) {
  return (
    <span className={classes.status} style={colors(tone)} data-hollow={hollow || undefined}>
      {children}
    </span>
  );
}

export const phaseTones: Record<Phase, Tone> = {
  Creating: "wait",
  Pending: "wait",
  Initializing: "busy",
  Running: "busy",
  Degraded: "wait",
  Debugging: "bad",
  Stopping: "plain",
  Stopped: "plain",
  Resuming: "busy",
  Deleting: "plain",
  Completed: "good",
  Failed: "bad",
};

const settled: Phase[] = ["Running", "Degraded", "Stopped", "Completed", "Failed"];

export function PhaseStatus({ phase }: { phase: Phase }) {
  return (
    <Status tone={phaseTones[phase]} hollow={!settled.includes(phase)}>
      {phase}
    </Status>
  );
}

export function Tag({ tone = "plain", children }: Props) {
  return (
    <span className={classes.tag} style={colors(tone)}>
      {children}
    </span>
  );
}

/** A sentence or two that must be seen: an error, a warning, a reason. */
export function Callout({ tone = "plain", children }: Props) {
  const Icon =
    tone === "good" ? CircleCheck : tone === "bad" || tone === "wait" ? CircleAlert : Info;
  return (
    <div className={classes.callout} style={colors(tone)} role={tone === "bad" ? "alert" : "note"}>
      <Icon size={15} aria-hidden />
      <div>{typeof children === "string" ? <Prose text={children} /> : children}</div>
    </div>
  );
}
