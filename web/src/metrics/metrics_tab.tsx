import type { TabProps } from "../details/tab_props";

export function MetricsTab(_: TabProps) {
  return null;
}
