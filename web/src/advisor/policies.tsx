import { Text } from "@mantine/core";
import { administersDepartment, administersServer, useCaller } from "../api/caller";
import { useProjects, useSoftware } from "../api/reads";
import { DataTable } from "../ui/data_table";
import { Loaded } from "../ui/loaded";
import { Section } from "../ui/page";
import { ofProject, ofSoftware, PolicyButtons, PolicyText, type Holder } from "./policy_editor";

interface Row extends Holder {
  canEdit: boolean;
}

function PolicyTable({ title, rows }: { title: string; rows: Row[] }) {
  return (
    <DataTable
      label={`${title} policies`}
      rows={rows}
      rowKey={({ name }) => name}
      columns={[
        { title, width: 200, cell: ({ name }) => <Text fw={500}>{name}</Text> },
        { title: "Policy", wrap: true, cell: ({ policy }) => <PolicyText policy={policy} /> },
        rows.some(({ canEdit }) => canEdit) && {
          title: "Actions",
          hideTitle: true,
          width: 1,
          cell: (row) => row.canEdit && <PolicyButtons holder={row} />,
        },
      ]}
    />
  );
}

export function Policies() {
  const caller = useCaller();
  return (
    <>
      <Section title="Projects" note="Which pools a project's work may use, and in which order">
        <Loaded query={useProjects()}>
          {({ projects }) => (
            <PolicyTable
              title="Project"
              rows={projects.map((project) => ({
                ...ofProject(project),
                canEdit: administersDepartment(caller, project.department),
              }))}
            />
          )}
        </Loaded>
      </Section>
      <Section title="Software" note="Work that names the entry must also meet its policy">
        <Loaded query={useSoftware()}>
          {({ software }) => (
            <PolicyTable
              title="Entry"
              rows={software.map((entry) => ({
                ...ofSoftware(entry),
                canEdit: administersServer(caller),
              }))}
            />
          )}
        </Loaded>
      </Section>
    </>
  );
}
