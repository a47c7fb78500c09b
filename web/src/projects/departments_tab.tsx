import { Button } from "@mantine/core";
import { Building2 } from "lucide-react";
import { useCaller } from "../api/caller";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { formatNumber } from "../format/quantities";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { DepartmentLink } from "./links";
import { useGpuColumns } from "./shares";
import type { Department } from "./unit";

/** `onCreate` is given if the caller may. */
export function DepartmentsTab({ onCreate }: { onCreate?: () => void }) {
  const { administrator } = useCaller();
  const gpuColumns = useGpuColumns();
  const query = useRead(
    ["departments"],
    (signal) => api.GET("/api/v1/departments", { params: { query: { limit: 10_000 } }, signal }),
    { live: true },
  );
  const empty = (
    <Empty
      icon={Building2}
      title="No departments"
      command={onCreate && "drover department create research --gpu-quota 16"}
      action={
        onCreate && (
          <Button variant="default" onClick={onCreate}>
            Create a department
          </Button>
        )
      }
    >
      A department has a quota that its projects share, and administrators who divide it.
      {!administrator && " None of your projects is in one."}
    </Empty>
  );
  return (
    <Loaded query={query}>
      {({ departments }) => (
        <DataTable<Department>
          label="Departments"
          rows={departments}
          rowKey={({ name }) => name}
          pageSize={100}
          empty={empty}
          columns={[
            {
              title: "Department",
              sortBy: ({ name }) => name,
              cell: ({ name }) => <DepartmentLink name={name} />,
            },
            {
              title: "Administrators",
              wrap: true,
              cell: ({ administrators }) => administrators.join(", ") || null,
            },
            ...gpuColumns,
            {
              title: "Projects",
              align: "right",
              sortBy: ({ projects }) => projects.length,
              cell: ({ projects }) => formatNumber(projects.length),
            },
          ]}
        />
      )}
    </Loaded>
  );
}
