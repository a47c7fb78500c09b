import { Select } from "@mantine/core";
import { useCanGoBack, useNavigate, useParams } from "@tanstack/react-router";
import { Minimize2 } from "lucide-react";
import { useCallback } from "react";
import { useWorkload } from "../api/reads";
import { workloadKey, type Workload } from "../api/types";
import { noChoices } from "../details/tab_link";
import { useEscape } from "../details/use_escape";
import { WorkloadTabs } from "../details/workload_tabs";
import { useUrlState } from "../shell/url_state";
import { IconButton } from "../ui/icon_button";
import { Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { SidePanel } from "../ui/side_panel";
import { PhaseStatus } from "../ui/status";
import { Diagram } from "./diagram";
import { allOf, type Part } from "./parts";
import classes from "./structure.module.css";
import { useStructure } from "./use_structure";

function tabsFor({ element, holds }: Part): string[] {
  const ofPods = holds ? ["pods", "logs", "terminal"] : [];
  return ["events", "yaml", "details", ...ofPods, ...(element ? ["metrics"] : [])];
}

function Explorer({ workload }: { workload: Workload }) {
  const { query, root } = useStructure(workload);
  const { get, set } = useUrlState();
  const select = useCallback(
    (element: string | null) => element && set({ ...noChoices, element }, { replace: true }),
    [set],
  );
  const parts = root ? allOf(root) : [];
  // A pod's element goes with its attempt.
  const part = parts.find(({ id }) => id === get("element")) ?? root;
  return (
    <Loaded query={query}>
      {(structure) =>
        root &&
        part && (
          <div className={classes.split}>
            <Diagram
              workload={workloadKey(workload)}
              structure={structure}
              root={root}
              selected={part.id}
              onSelect={select}
            />
            <SidePanel label="the context panel" storageKey="structure.panel" initialWidth={600}>
              <section className={classes.context} aria-label="Context">
                <div className={classes.subject}>
                  <Select
                    aria-label="Element"
                    searchable
                    limit={100}
                    allowDeselect={false}
                    nothingFoundMessage="No such element"
                    data={parts.map(({ id, kind, name }) => ({
                      value: id,
                      label: `${kind} ${name}`,
                    }))}
                    value={part.id}
                    onFocus={(event) => event.currentTarget.select()}
                    onChange={select}
                  />
                  {part.phase && <PhaseStatus phase={part.phase} />}
                </div>
                <WorkloadTabs
                  workload={workload}
                  only={tabsFor(part)}
                  {...(part !== root && {
                    pods: part.pods,
                    element: part.element,
                    object: part.id === part.object ? part.id : undefined,
                  })}
                />
              </section>
            </SidePanel>
          </div>
        )
      }
    </Loaded>
  );
}

/** The expanded view. It adds no step to history, so that one step back leaves it. */
export function StructurePage() {
  const { id = "" }: { id?: string } = useParams({ strict: false });
  const query = useWorkload(id);
  const navigate = useNavigate();
  const canGoBack = useCanGoBack();
  const page = `/workloads/${encodeURIComponent(id)}`;
  const leave = () => {
    if (canGoBack) history.back();
    else void navigate({ to: page, search: { tab: "structure" } });
  };
  useEscape(leave);
  return (
    <div className={classes.split} data-full-screen>
      <Page
        title="Workload structure"
        parent={{ title: query.data?.name ?? "Workload", to: page }}
        actions={
          <IconButton icon={Minimize2} label="Close" variant="default" size={30} onClick={leave} />
        }
        fill
      >
        <Loaded query={query}>{(workload) => <Explorer workload={workload} />}</Loaded>
      </Page>
    </div>
  );
}
