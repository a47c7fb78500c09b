import { useState } from "react";
import type { Workload } from "../api/types";
import type { Stretch } from "./rows";

/** The row that the keyboard acts on. */
export interface Cursor {
  /** Its place in the whole list; -1 while there is none. */
  index: number;
  workload: Workload | undefined;
  moveTo: (index: number) => void;
}

export function rowAt(stretch: Stretch | undefined, index: number): Workload | undefined {
  return stretch?.workloads[index - stretch.offset];
}

/** It stays with its workload when the rows around that change. */
export function useCursor(stretch: Stretch | undefined): Cursor {
  const [place, setPlace] = useState<{ key?: string; index: number; id?: number }>({ index: -1 });
  const found = stretch?.workloads.findIndex(({ id }) => id === place.id) ?? -1;
  let index = -1;
  if (stretch && found >= 0) index = stretch.offset + found;
  else if (stretch && stretch.key === place.key) index = Math.min(place.index, stretch.total - 1);
  return {
    index,
    workload: rowAt(stretch, index),
    moveTo: (to) => setPlace({ key: stretch?.key, index: to, id: rowAt(stretch, to)?.id }),
  };
}
