import { useParams } from "@tanstack/react-router";
import { administersProject, overseesProject, useCaller } from "../api/caller";
import { api } from "../api/client";
import { ApiError } from "../api/errors";
import { useRead } from "../api/queries";
import { Loading } from "../ui/empty";
import { LinkButton } from "../ui/link_button";
import { Failure, Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { Callout } from "../ui/status";
import { UrlTabs } from "../ui/url_tabs";
import { CreditTab } from "./credit_tab";
import { OverviewTab } from "./overview_tab";
import { RolesTab } from "./roles_tab";
import { SettingsTab } from "./settings_tab";
import { StatementTab } from "./statement_tab";
import type { Project } from "./unit";

function ProjectTabs({ project }: { project: Project }) {
  const caller = useCaller();
  const administers = administersProject(caller, project.name, project.department);
  const members = overseesProject(caller, project.name, project.department)
    ? project.members
    : undefined;
  return (
    <UrlTabs
      label="Project"
      tabs={[
        { name: "overview", title: "Overview", content: <OverviewTab project={project} /> },
        {
          name: "members",
          title: "Members",
          content: <RolesTab unit={project} canEdit={administers} />,
        },
        { name: "credit", title: "Credit", content: <CreditTab project={project} /> },
        {
          name: "statement",
          title: "Statement",
          content: <StatementTab name={project.name} members={members} />,
        },
        { name: "settings", title: "Settings", content: <SettingsTab project={project} /> },
      ]}
    />
  );
}

/** The ledger outlasts a project, and an administrator may still read it. */
function MissingProject({ name, error }: { name: string; error: ApiError }) {
  const params = { path: { name }, query: { limit: 1 } };
  const statement = useRead(["has-statement", name], (signal) =>
    api.GET("/api/v1/projects/{name}/credit/statement", { params, signal }),
  );
  if (statement.isPending) return <Loading />;
  if (statement.isError) return <Failure error={error} />;
  return (
    <>
      <Callout>This project has been deleted. Its statement is kept.</Callout>
      <StatementTab name={name} members={[]} />
    </>
  );
}

export function ProjectPage() {
  const { name = "" }: { name?: string } = useParams({ strict: false });
  const caller = useCaller();
  const project = useRead(
    ["project", name],
    (signal) => api.GET("/api/v1/projects/{name}", { params: { path: { name } }, signal }),
    { live: true },
  );
  const { error } = project;
  const isMissing = error instanceof ApiError && error.status === 404;
  return (
    <Page
      key={name}
      title={name}
      parent={{ title: "Projects", to: "/projects" }}
      actions={
        project.data &&
        !isMissing && (
          <>
            <LinkButton to="/usage" search={{ project: name }}>
              View usage
            </LinkButton>
            <LinkButton to="/workloads" search={{ filter: `project==${name}` }}>
              View workloads
            </LinkButton>
          </>
        )
      }
    >
      {isMissing && caller.administrator ? (
        <MissingProject name={name} error={error} />
      ) : (
        <Loaded query={project}>{(found) => <ProjectTabs project={found} />}</Loaded>
      )}
    </Page>
  );
}
