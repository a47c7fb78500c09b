import { ActionIcon, Tooltip } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { Maximize2, X } from "lucide-react";
import { useWorkload } from "../api/reads";
import { useUrlState } from "../shell/url_state";
import { IconButton } from "../ui/icon_button";
import { Loaded } from "../ui/loaded";
import { WorkloadActions } from "../workloads/actions";
import classes from "./details.module.css";
import { MoreActions } from "./more_actions";
import { Summary } from "./summary";
import { noChoices } from "./tab_link";
import { useEscape } from "./use_escape";
import { WorkloadTabs } from "./workload_tabs";

/** One workload, beside the table. It fills a flex column. */
export function DetailsPane({ id, onClose }: { id: string; onClose: () => void }) {
  const query = useWorkload(id);
  const url = useUrlState();
  useEscape(onClose);
  const kept = ["tab", ...Object.keys(noChoices)].map((name) => [name, url.get(name)] as const);
  return (
    <section className={classes.pane} aria-label="Workload details">
      <div className={classes.title}>
        <h2 title={query.data?.name}>{query.data?.name ?? "Workload"}</h2>
        <code>{id}</code>
        <Tooltip label="Open as a page">
          <ActionIcon
            variant="subtle"
            color="gray"
            size={26}
            ml="auto"
            aria-label="Open as a page"
            renderRoot={(props: object) => (
              <Link
                to={`/workloads/${encodeURIComponent(id)}`}
                search={Object.fromEntries(kept)}
                {...props}
              />
            )}
          >
            <Maximize2 size={14} />
          </ActionIcon>
        </Tooltip>
        <IconButton icon={X} label="Close details" onClick={onClose} />
      </div>
      <Loaded query={query}>
        {(workload) => (
          <>
            <Summary
              key={id}
              workload={workload}
              actions={
                <>
                  <WorkloadActions workloads={[workload]} />
                  <MoreActions workload={workload} />
                </>
              }
            />
            <WorkloadTabs workload={workload} />
          </>
        )}
      </Loaded>
    </section>
  );
}
