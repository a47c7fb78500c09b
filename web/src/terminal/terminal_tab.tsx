import type { TabProps } from "../details/tab_props";

export function TerminalTab(_: TabProps) {
  return null;
}
