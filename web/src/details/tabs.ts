import { lazy, type ComponentType } from "react";
import { controls, owns, type Caller } from "../api/caller";
import type { Workload } from "../api/types";
import type { TabProps } from "./tab_props";

export interface Tab {
  /** In the URL. */
  name: string;
  title: string | ((workload: Workload) => string);
  Content: ComponentType<TabProps>;
  /** Whether it has a meaning for this kind of workload. */
  applies?: (workload: Workload) => boolean;
  /** One that is not on offer still opens by its URL, and says why it has nothing. */
  isOffered?: (workload: Workload, caller: Caller) => boolean;
}

function loaded<Name extends string>(
  module: () => Promise<Record<NoInfer<Name>, ComponentType<TabProps>>>,
  name: Name,
) {
  return lazy<ComponentType<TabProps>>(async () => ({ default: (await module())[name] }));
}

const isOurs = (workload: Workload) => !workload.external;

const mayReachIn = (workload: Workload, caller: Caller) =>
  owns(caller, workload) && workload.deletedAt === null;

export const tabs: readonly Tab[] = [
  {
    name: "events",
    title: "Event history",
    Content: loaded(() => import("./events_tab"), "EventsTab"),
  },
  {
    name: "runs",
    title: (workload) => (workload.type === "inference" ? "Replicas" : "Runs"),
    Content: loaded(() => import("./runs_tab"), "RunsTab"),
    applies: (workload) => workload.runs !== null && workload.index === null,
  },
  {
    name: "results",
    title: "Results",
    Content: loaded(() => import("../results/results_tab"), "ResultsTab"),
    applies: (workload) => Boolean(workload.spec.sweep),
    isOffered: mayReachIn,
  },
  {
    name: "metrics",
    title: "Metrics",
    Content: loaded(() => import("../metrics/metrics_tab"), "MetricsTab"),
    isOffered: (workload) => workload.deletedAt === null,
  },
  { name: "pods", title: "Pods", Content: loaded(() => import("./pods_tab"), "PodsTab") },
  {
    name: "logs",
    title: "Logs",
    Content: loaded(() => import("../logs/logs_tab"), "LogsTab"),
    applies: isOurs,
    isOffered: mayReachIn,
  },
  {
    name: "terminal",
    title: "Terminal",
    Content: loaded(() => import("../terminal/terminal_tab"), "TerminalTab"),
    applies: isOurs,
    isOffered: (workload, caller) =>
      mayReachIn(workload, caller) &&
      controls(caller, workload) &&
      !["Completed", "Failed"].includes(workload.phase),
  },
  {
    name: "files",
    title: "Files",
    Content: loaded(() => import("../files/files_tab"), "FilesTab"),
    applies: isOurs,
    isOffered: mayReachIn,
  },
  {
    name: "structure",
    title: "Structure",
    Content: loaded(() => import("../structure/structure_tab"), "StructureTab"),
  },
  { name: "yaml", title: "YAML", Content: loaded(() => import("./yaml_tab"), "YamlTab") },
  {
    name: "details",
    title: "Details",
    Content: loaded(() => import("./details_tab"), "DetailsTab"),
  },
];
