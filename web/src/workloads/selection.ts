import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { liveInterval } from "../api/queries";
import type { Workload } from "../api/types";
import { formatNumber } from "../format/quantities";
import { notifyDone, notifyFailure } from "../ui/notify";
import { readList, type Stretch } from "./rows";
import type { ListQuery } from "./view";

export const mostSelected = 1000;
const idsInFilter = 50;

type ById = ReadonlyMap<number, Workload>;

export interface Selection {
  workloads: Workload[];
  has: (id: number) => boolean;
  toggle: (workload: Workload) => void;
  /** Adds the rows from one position in the list to another. */
  addRange: (one: number, other: number) => void;
  remove: (ids: number[]) => void;
  clear: () => void;
}

const byId = (workloads: Workload[]): ById => new Map(workloads.map((each) => [each.id, each]));
const none: ById = new Map();

/** Those of the ids that the list still has. */
async function reread(query: ListQuery, ids: number[], signal: AbortSignal): Promise<Workload[]> {
  const found: Workload[] = [];
  for (let first = 0; first < ids.length; first += idsInFilter) {
    const some = `id==${ids.slice(first, first + idsInFilter).join("|")}`;
    const filterBy = [query.filterBy, some].filter(Boolean).join(",");
    found.push(...(await readList({ ...query, filterBy }, 0, idsInFilter, signal)).workloads);
  }
  return found;
}

/**
 * It outlasts scrolling, sorting and polling, but holds only what the list has, so that no action
 * reaches a workload that the filters hide.
 */
export function useSelection(query: ListQuery, stretch: Stretch | undefined): Selection {
  const scope = JSON.stringify([query.search, query.filterBy, query.deleted]);
  const [state, setState] = useState({ scope, chosen: none });
  if (state.scope !== scope) setState({ scope, chosen: none });
  const clearings = useRef(0);
  const change = (edit: (chosen: Map<number, Workload>) => void) =>
    setState((before) => {
      if (before.scope !== scope) return before;
      const chosen = new Map(before.chosen);
      edit(chosen);
      return { scope, chosen };
    });
  const remove = (ids: number[]) => change((chosen) => ids.forEach((id) => chosen.delete(id)));
  const add = (some: Workload[]) => change((all) => some.forEach((each) => all.set(each.id, each)));

  const near = byId(stretch?.workloads ?? []);
  const ids = [...state.chosen.keys()];
  useQuery({
    queryKey: ["selected", scope, ids],
    queryFn: async ({ signal }) => {
      const found = byId(await reread(query, ids, signal));
      change((chosen) => {
        for (const id of ids) {
          const fresh = found.get(id);
          if (fresh && chosen.has(id)) chosen.set(id, fresh);
          else chosen.delete(id);
        }
      });
      return null;
    },
    enabled: ids.some((id) => !near.has(id)),
    refetchInterval: 2 * liveInterval,
    gcTime: 0,
  });

  return {
    workloads: [...state.chosen.values()].map((each) => near.get(each.id) ?? each),
    has: (id) => state.chosen.has(id),
    toggle: (workload) => (state.chosen.has(workload.id) ? remove([workload.id]) : add([workload])),
    addRange: (one, other) => {
      const first = Math.min(one, other);
      const wanted = Math.abs(one - other) + 1;
      const count = Math.min(wanted, mostSelected);
      if (wanted > count) notifyDone(`Only the first ${formatNumber(count)} are selected`);
      const start = first - (stretch?.offset ?? 0);
      const atHand = start < 0 ? [] : (stretch?.workloads.slice(start, start + count) ?? []);
      add(atHand);
      if (atHand.length === count) return;
      const before = clearings.current;
      readList(query, first, count).then(({ workloads }) => {
        if (clearings.current === before) add(workloads);
      }, notifyFailure);
    },
    remove,
    clear: () => {
      clearings.current++;
      setState({ scope, chosen: none });
    },
  };
}
