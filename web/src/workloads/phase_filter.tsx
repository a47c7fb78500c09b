import { useSummary } from "../api/reads";
import type { Phase } from "../api/types";
import { formatNumber } from "../format/quantities";
import classes from "./page.module.css";
import type { View } from "./view";

const phases: Phase[] = ["Running", "Pending", "Completed", "Failed", "Stopped"];

/** The filters that one of these buttons stands for. */
export const isQuick = (filter: string) => phases.some((phase) => filter === `phase==${phase}`);

export function PhaseFilter({ view: { filters, query, set } }: { view: View }) {
  const summary = useSummary().data;
  const others = filters.filter((filter) => !isQuick(filter));
  // The counts are of the whole list, so beside a search or a filter they would mislead.
  const counts = others.length === 0 && !query.search ? summary : undefined;
  const button = (title: string, isOn: boolean, count: number | undefined, choose: () => void) => (
    <button key={title} type="button" aria-pressed={isOn} onClick={choose}>
      {title} {count !== undefined && <span>{formatNumber(count)}</span>}
    </button>
  );
  return (
    <div role="group" aria-label="Status" className={classes.phases}>
      {button("All", !query.deleted && others.length === filters.length, counts?.workloads, () =>
        set({ filter: others, deleted: undefined }),
      )}
      {phases.map((phase) =>
        button(
          phase,
          filters.includes(`phase==${phase}`),
          counts && (counts.phases.find((each) => each.phase === phase)?.workloads ?? 0),
          () => set({ filter: [...others, `phase==${phase}`], deleted: undefined }),
        ),
      )}
      {button("Deleted", Boolean(query.deleted), undefined, () =>
        set({ filter: others, deleted: "true" }),
      )}
    </div>
  );
}
