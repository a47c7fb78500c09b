import type { TabProps } from "../details/tab_props";

export function LogsTab(_: TabProps) {
  return null;
}
