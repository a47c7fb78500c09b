import { Button } from "@mantine/core";
import { FolderKanban, Plus, SearchX } from "lucide-react";
import { useState } from "react";
import { administersDepartment, administersServer, useCaller } from "../api/caller";
import { useProjects } from "../api/reads";
import { useUrlState } from "../shell/url_state";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { SearchBox } from "../ui/search_box";
import { Toolbar } from "../ui/toolbar";
import { UrlTabs } from "../ui/url_tabs";
import { NewDepartmentDialog, NewProjectDialog } from "./create_dialogs";
import { DepartmentsTab } from "./departments_tab";
import { ProjectsTable } from "./projects_table";

function ProjectsTab({ onCreate }: { onCreate?: () => void }) {
  const { readOnly } = useCaller();
  const url = useUrlState();
  const search = url.get("search") ?? "";
  const matches = (text: string | null) => text?.toLowerCase().includes(search.toLowerCase());
  return (
    <Loaded query={useProjects(true)}>
      {({ projects }) => (
        <div>
          {(projects.length > 1 || search) && (
            <Toolbar>
              <SearchBox
                label="Search projects"
                value={search}
                onChange={(text) => url.set({ search: text }, { replace: true })}
              />
            </Toolbar>
          )}
          <ProjectsTable
            projects={projects.filter(({ name, department, members, viewers }) =>
              [name, department, ...members, ...viewers].some(matches),
            )}
            empty={
              <Empty icon={SearchX} title="No project matches">
                The search looks at names, departments and members.
              </Empty>
            }
          />
          {projects.length === 1 && !readOnly && (
            <Empty
              icon={FolderKanban}
              title={onCreate ? "Give each team a project" : "You are in no other project"}
              command={onCreate && "drover project create vision --gpu-quota 4"}
              action={
                onCreate && (
                  <Button variant="default" onClick={onCreate}>
                    Create a project
                  </Button>
                )
              }
            >
              A project has its own members, quota and credit.
              {!onCreate && " Its administrator can add you to it."}
            </Empty>
          )}
        </div>
      )}
    </Loaded>
  );
}

export function ProjectsPage() {
  const caller = useCaller();
  const isOnDepartments = useUrlState().get("tab") === "departments";
  const [isCreating, setCreating] = useState(false);
  const mayCreate =
    administersServer(caller) ||
    (!isOnDepartments &&
      caller.roles.some(({ department }) => administersDepartment(caller, department)));
  const onCreate = mayCreate ? () => setCreating(true) : undefined;
  const NewDialog = isOnDepartments ? NewDepartmentDialog : NewProjectDialog;
  return (
    <Page
      title="Projects"
      actions={
        onCreate && (
          <Button leftSection={<Plus size={14} />} onClick={onCreate}>
            {isOnDepartments ? "New department" : "New project"}
          </Button>
        )
      }
    >
      <UrlTabs
        label="Projects and departments"
        tabs={[
          { name: "projects", title: "Projects", content: <ProjectsTab onCreate={onCreate} /> },
          {
            name: "departments",
            title: "Departments",
            content: <DepartmentsTab onCreate={onCreate} />,
          },
        ]}
      />
      {isCreating && <NewDialog onClose={() => setCreating(false)} />}
    </Page>
  );
}
