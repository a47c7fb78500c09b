import { useParams } from "@tanstack/react-router";
import { useWorkload } from "../api/reads";
import { workloadKey } from "../api/types";
import { Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { useIsPhone } from "../ui/use_phone";
import { WorkloadActions } from "../workloads/actions";
import classes from "./details.module.css";
import { MoreActions } from "./more_actions";
import { Summary } from "./summary";
import { WorkloadTabs } from "./workload_tabs";

export function WorkloadPage() {
  const { id = "" }: { id?: string } = useParams({ strict: false });
  const query = useWorkload(id);
  const { data } = query;
  const isPhone = useIsPhone();
  const actions = data && (
    <>
      <WorkloadActions workloads={[data]} />
      <MoreActions workload={data} />
    </>
  );
  return (
    <Page
      key={id}
      title={data?.name ?? "Workload"}
      note={<code className={classes.id}>{data ? workloadKey(data) : id}</code>}
      parent={{ title: "Workloads", to: "/workloads" }}
      actions={!isPhone && actions}
      fill
    >
      <Loaded query={query}>
        {(workload) => (
          <div className={`${classes.pane} ${classes.page}`}>
            <Summary workload={workload} actions={isPhone && actions} />
            <WorkloadTabs workload={workload} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
