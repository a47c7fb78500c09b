import type { Workload } from "../api/types";

/**
 * What each tab of a workload is given. A tab fills a flex column, and scrolls by itself. It keeps
 * its choice of `pod` and `container` in the URL under those names.
 */
export interface TabProps {
  workload: Workload;
  /** In the structure view, the names of the selected element's pods. Otherwise, all count. */
  pods?: readonly string[];
  /** That element's id. */
  element?: string;
  /** There, its id if it is one of Kubernetes' objects instead. */
  object?: string;
}
