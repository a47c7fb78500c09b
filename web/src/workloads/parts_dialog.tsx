import { useWorkload } from "../api/reads";
import type { Workload } from "../api/types";
import { WorkloadPods } from "../details/pods_table";
import { Dialog } from "../ui/dialog";
import type { Part } from "./cells";
import { ConnectionsTable } from "./connections_table";
import { DataSourcesTable } from "./data_sources_table";

const parts = {
  pods: { title: "Pods", Table: WorkloadPods, width: 1080 },
  connections: { title: "Connections", Table: ConnectionsTable, width: 860 },
  dataSources: { title: "Data sources", Table: DataSourcesTable, width: 860 },
};

interface Props {
  workload: Workload;
  part: Part;
  onClose: () => void;
}

export function PartsDialog({ workload, part, onClose }: Props) {
  const { title, Table, width } = parts[part];
  const fresh = useWorkload(String(workload.id)).data;
  return (
    <Dialog
      title={`${title} of ${workload.name}`}
      size={width}
      closeOnClickOutside
      onClose={onClose}
    >
      <Table workload={fresh ?? workload} />
    </Dialog>
  );
}
