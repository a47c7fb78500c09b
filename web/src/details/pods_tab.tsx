import { WorkloadPods } from "./pods_table";
import { TabBody } from "./tab_body";
import type { TabProps } from "./tab_props";

export function PodsTab(props: TabProps) {
  return (
    <TabBody label="The workload's pods">
      <WorkloadPods {...props} />
    </TabBody>
  );
}
