import type { TabProps } from "../details/tab_props";

export function FilesTab(_: TabProps) {
  return null;
}
