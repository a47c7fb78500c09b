import type { Phase, Schema } from "../api/types";
import { formatDuration, formatTime } from "../format/time";
import { PhaseStatus, phaseTones, toneColor } from "../ui/status";
import { useNow } from "../ui/time";
import classes from "./events.module.css";
import { secondsByPhase, spellsOf } from "./spells";

const passing: Phase[] = ["Creating", "Initializing", "Resuming", "Stopping", "Stopped"];

/** A workload's status over time. */
export function Timeline({ history }: { history: readonly Schema<"Event">[] }) {
  const spells = spellsOf(history, useNow());
  const [first, last] = [spells[0], spells.at(-1)];
  if (!first || !last) return null;
  const lasting = spells.filter((spell) => spell === last || spell.until > spell.from);
  const length = Math.max(1, last.until - first.from);
  return (
    <div role="group" aria-label="Status over time">
      <div className={classes.axis}>
        <span>{formatTime(first.from)}</span>
        <span>{formatDuration(length / 1000)} in all</span>
      </div>
      <div className={classes.bar} aria-hidden>
        {lasting.map(({ phase, from, until }, place) => (
          <div
            key={place}
            title={`${phase} from ${formatTime(from)}`}
            data-faint={passing.includes(phase) || undefined}
            style={{
              flexGrow: 1 + ((until - from) / length) * 1000,
              background: toneColor(phaseTones[phase]),
            }}
          />
        ))}
      </div>
      <ul className={classes.legend}>
        {[...secondsByPhase(lasting)].map(([phase, seconds]) => (
          <li key={phase}>
            <PhaseStatus phase={phase} /> {seconds > 0 && <i>{formatDuration(seconds)}</i>}
          </li>
        ))}
      </ul>
    </div>
  );
}
