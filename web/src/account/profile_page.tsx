import { Link } from "@tanstack/react-router";
import { FolderKanban } from "lucide-react";
import { readOnlyNote, useCaller, type Caller } from "../api/caller";
import { sentence } from "../api/errors";
import type { Schema } from "../api/types";
import { formatDate } from "../format/time";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Facts } from "../ui/figures";
import { Page, Section } from "../ui/page";
import { Callout } from "../ui/status";
import classes from "./account.module.css";
import { SignInSettings } from "./sign_in_settings";
import { Tokens } from "./tokens";

const roleTitles = { administrator: "Administrator", member: "Member", viewer: "Viewer" };

/** With the projects that are open to them although they are not listed there. */
function rolesOf({ roles, projects, administrator }: Caller): Schema<"RoleReport">[] {
  const unlisted = administrator
    ? []
    : projects.filter((name) => !roles.some(({ project }) => project === name));
  return [
    ...roles,
    ...unlisted.map((project) => ({ project, department: null, role: "member" as const })),
  ];
}

function Roles() {
  const caller = useCaller();
  const roles = rolesOf(caller);
  if (caller.administrator && roles.length === 0) return null;
  return (
    <Section title="Roles">
      <DataTable
        label="Roles"
        rows={roles}
        rowKey={({ project, department }) => `${project}/${department}`}
        empty={
          <Empty icon={FolderKanban} title="You are in no project">
            Ask a project’s administrator to add you.
          </Empty>
        }
        columns={[
          {
            title: "Name",
            cell: ({ project, department }) => (
              <Link to={project ? `/projects/${project}` : `/departments/${department}`}>
                {project ?? department}
              </Link>
            ),
          },
          { title: "Kind", cell: ({ project }) => (project ? "Project" : "Department") },
          { title: "Role", cell: ({ role }) => roleTitles[role] },
        ]}
      />
    </Section>
  );
}

export function ProfilePage() {
  const caller = useCaller();
  return (
    <Page title="Profile">
      <div className={classes.profile}>
        {caller.readOnly && <Callout>{readOnlyNote}</Callout>}
        {caller.warnings.map((warning) => (
          <Callout key={warning} tone="wait">
            {sentence(warning)}
          </Callout>
        ))}
        <Facts
          items={[
            ["User name", caller.name],
            ["Email", caller.email],
            ["Unix account", caller.unixAccount],
            ["Server role", caller.administrator ? "Administrator" : "User"],
            ["Joined", formatDate(caller.createdAt)],
          ]}
        />
        <Roles />
        <SignInSettings />
        <Tokens user={caller.name} />
      </div>
    </Page>
  );
}
