import type { TabProps } from "../details/tab_props";

export function ResultsTab(_: TabProps) {
  return null;
}
