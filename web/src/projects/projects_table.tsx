import { Group } from "@mantine/core";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { formatNumber, millionthsOf } from "../format/quantities";
import { DataTable } from "../ui/data_table";
import { Tag } from "../ui/status";
import { DepartmentLink, ProjectLink } from "./links";
import { Money } from "./money";
import { useHasPrices } from "./reads";
import { useGpuColumns } from "./shares";
import type { Project } from "./unit";

interface Props {
  projects: readonly Project[];
  empty: ReactNode;
  hideDepartment?: boolean;
}

const peopleIn = (project: Project) => project.members.length + project.viewers.length;

export function ProjectsTable({ projects, empty, hideDepartment }: Props) {
  const hasPrices = useHasPrices();
  const gpuColumns = useGpuColumns();
  const { data } = useRead(
    ["credit"],
    (signal) => api.GET("/api/v1/credit", { params: { query: { limit: 10_000 } }, signal }),
    { live: true },
  );
  const credit = new Map(data?.projects.map((each) => [each.project, each]));
  const balanceOf = ({ name }: Project) => credit.get(name)?.balance;
  return (
    <DataTable<Project>
      label="Projects"
      rows={projects}
      rowKey={({ name }) => name}
      pageSize={100}
      empty={empty}
      columns={[
        {
          title: "Project",
          sortBy: ({ name }) => name,
          cell: ({ name, discovered }) => (
            <Group gap="xs" wrap="nowrap">
              <ProjectLink name={name} />
              {discovered && <Tag>Slurm account</Tag>}
              {hasPrices && credit.get(name)?.canSpend === false && (
                <Tag tone="wait">No credit</Tag>
              )}
            </Group>
          ),
        },
        !hideDepartment && {
          title: "Department",
          sortBy: ({ department }) => department ?? "",
          cell: ({ department }) => department && <DepartmentLink name={department} />,
        },
        ...gpuColumns,
        {
          title: "Members",
          align: "right",
          sortBy: peopleIn,
          cell: (project) =>
            project.name === "default" ? "Everybody" : formatNumber(peopleIn(project)),
        },
        {
          title: "Balance",
          align: "right",
          width: 130,
          sortBy: (project) => millionthsOf(balanceOf(project) ?? "0"),
          cell: (project) => {
            const balance = balanceOf(project);
            return balance && <Money amount={balance} />;
          },
        },
      ]}
    />
  );
}
