import { Button } from "@mantine/core";
import { useParams } from "@tanstack/react-router";
import { FolderKanban, Plus } from "lucide-react";
import { useState } from "react";
import { administersDepartment, administersServer, readOnlyNote, useCaller } from "../api/caller";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { useProjects } from "../api/reads";
import { formatNumber } from "../format/quantities";
import { shellLine } from "../format/shell";
import { Empty } from "../ui/empty";
import { Facts } from "../ui/figures";
import { Loaded } from "../ui/loaded";
import { Page, Section } from "../ui/page";
import { Callout } from "../ui/status";
import { UrlTabs } from "../ui/url_tabs";
import { NewProjectDialog } from "./create_dialogs";
import { ProjectsTable } from "./projects_table";
import { RolesTab } from "./roles_tab";
import { GpuStats, SharesTable } from "./shares";
import type { Department } from "./unit";
import { DeleteSetting, SharingSettings } from "./unit_settings";

function Overview({ department }: { department: Department }) {
  const { name } = department;
  const mayCreate = administersDepartment(useCaller(), name);
  const [isCreating, setCreating] = useState(false);
  const command = shellLine(["drover", "project", "create", "vision", "--department", name]);
  return (
    <>
      <GpuStats unit={department} />
      <Section
        title="Projects"
        actions={
          mayCreate && (
            <Button leftSection={<Plus size={14} />} onClick={() => setCreating(true)}>
              New project
            </Button>
          )
        }
      >
        <Loaded query={useProjects(true)}>
          {({ projects }) => (
            <ProjectsTable
              hideDepartment
              projects={projects.filter((project) => project.department === name)}
              empty={
                <Empty
                  icon={FolderKanban}
                  title="No projects"
                  command={mayCreate ? command : undefined}
                >
                  Work runs in projects, which share the department's quota.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Section>
      <Section title="Pools">
        <SharesTable unit={department} />
      </Section>
      {isCreating && <NewProjectDialog department={name} onClose={() => setCreating(false)} />}
    </>
  );
}

function Settings({ department }: { department: Department }) {
  const params = { path: { name: department.name } };
  const caller = useCaller();
  if (!administersServer(caller)) {
    return (
      <>
        <Callout>
          {caller.readOnly
            ? readOnlyNote
            : "Only the administrators of the server can change these."}
        </Callout>
        <Facts
          items={[
            ["Weight", formatNumber(department.weight, 3)],
            ["Rank", department.rank],
          ]}
        />
      </>
    );
  }
  return (
    <>
      <SharingSettings
        unit={department}
        save={(body) => api.PATCH("/api/v1/departments/{name}", { params, body })}
      />
      <DeleteSetting
        noun="department"
        name={department.name}
        about="Its projects must first be moved or deleted."
        send={() => api.DELETE("/api/v1/departments/{name}", { params })}
      />
    </>
  );
}

export function DepartmentPage() {
  const { name = "" }: { name?: string } = useParams({ strict: false });
  const caller = useCaller();
  const department = useRead(
    ["department", name],
    (signal) => api.GET("/api/v1/departments/{name}", { params: { path: { name } }, signal }),
    { live: true },
  );
  return (
    <Page key={name} title={name} note="Department" parent={{ title: "Projects", to: "/projects" }}>
      <Loaded query={department}>
        {(found) => (
          <UrlTabs
            label="Department"
            tabs={[
              { name: "overview", title: "Overview", content: <Overview department={found} /> },
              {
                name: "members",
                title: "Members",
                content: <RolesTab unit={found} canEdit={administersServer(caller)} />,
              },
              { name: "settings", title: "Settings", content: <Settings department={found} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
