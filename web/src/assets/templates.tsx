import { Menu } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { LayoutTemplate } from "lucide-react";
import { useState } from "react";
import { maySubmit, useCaller } from "../api/caller";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import type { Schema } from "../api/types";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Section } from "../ui/page";
import { RowMenu } from "../ui/row_menu";
import { Time } from "../ui/time";
import { ConfirmDeletion } from "./confirm_deletion";
import { OwnerName, ownerText, useKeptOwners } from "./owners";
import { matching, NoMatch } from "./searching";

type Template = Schema<"Template">;

function remove({ name, project }: Template) {
  return project
    ? api.DELETE("/api/v1/projects/{name}/templates/{template}", {
        params: { path: { name: project, template: name } },
      })
    : api.DELETE("/api/v1/templates/{name}", { params: { path: { name } } });
}

export function Templates({ sought }: { sought: string }) {
  const templates = useRead(["templates"], (signal) => api.GET("/api/v1/templates", { signal }));
  const mayUse = maySubmit(useCaller());
  const { keeps } = useKeptOwners();
  const [doomed, setDoomed] = useState<Template>();
  const nameOf = ({ name, project }: Template) =>
    mayUse ? (
      <Link to="/workloads/new" search={{ template: name, project: project ?? undefined }}>
        {name}
      </Link>
    ) : (
      name
    );
  const menuOf = (template: Template) =>
    keeps(template) && (
      <RowMenu name={template.name}>
        <Menu.Item color="red" onClick={() => setDoomed(template)}>
          Delete
        </Menu.Item>
      </RowMenu>
    );
  const none = (
    <Empty
      icon={LayoutTemplate}
      title="No templates yet"
      command="drover template save WORKLOAD NAME"
    >
      A template is a workload's spec, saved to be submitted again.
    </Empty>
  );
  return (
    <Section title="Templates">
      <Loaded query={templates}>
        {({ templates: all }) => (
          <DataTable
            label="Templates"
            rows={matching(all, sought, ({ name, description }) => [name, description])}
            rowKey={(template) => `${ownerText(template)}/${template.name}`}
            empty={all.length > 0 ? <NoMatch /> : none}
            columns={[
              { title: "Name", cell: nameOf, sortBy: ({ name }) => name },
              { title: "Description", wrap: true, cell: ({ description }) => description || null },
              { title: "Type", cell: ({ spec }) => spec.type ?? "batch" },
              { title: "Belongs to", cell: (each) => <OwnerName {...each} />, sortBy: ownerText },
              { title: "Changed", cell: ({ updatedAt }) => <Time at={updatedAt} /> },
              { title: "Actions", hideTitle: true, width: 50, cell: menuOf },
            ]}
          />
        )}
      </Loaded>
      {doomed && (
        <ConfirmDeletion
          name={doomed.name}
          remove={() => remove(doomed)}
          onClose={() => setDoomed(undefined)}
        >
          Workloads that were made from this template do not change.
        </ConfirmDeletion>
      )}
    </Section>
  );
}
