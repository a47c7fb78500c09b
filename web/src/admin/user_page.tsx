import { Button } from "@mantine/core";
import { useNavigate, useParams } from "@tanstack/react-router";
import { FolderKanban } from "lucide-react";
import { Tokens } from "../account/tokens";
import { administersServer, useCaller } from "../api/caller";
import { api } from "../api/client";
import { sentence } from "../api/errors";
import { useRead } from "../api/queries";
import { shellLine } from "../format/shell";
import { formatTime } from "../format/time";
import { DepartmentLink, ProjectLink } from "../projects/links";
import { roleTitles } from "../projects/roles";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Facts } from "../ui/figures";
import { LinkButton } from "../ui/link_button";
import { Loaded } from "../ui/loaded";
import { Page, Section } from "../ui/page";
import { Callout } from "../ui/status";
import { ForAdministrators } from "./for_administrators";
import { ApprovalButtons, UserMenu, useUserActions } from "./user_actions";
import type { User } from "./user_dialogs";
import { signInText, UserState } from "./user_facts";

function Roles({ user }: { user: User }) {
  return (
    <DataTable
      label="Roles"
      rows={user.roles}
      rowKey={({ project, department }) => `${project}/${department}`}
      empty={
        <Empty
          icon={FolderKanban}
          title="No roles"
          command={shellLine(["drover", "project", "add-member", "vision", user.name])}
        >
          A role is given on the Members tab of a project or a department.
        </Empty>
      }
      columns={[
        {
          title: "In",
          cell: ({ project, department }) =>
            project ? (
              <ProjectLink name={project} />
            ) : (
              department && <DepartmentLink name={department} />
            ),
        },
        { title: "Kind", cell: ({ project }) => (project ? "Project" : "Department") },
        { title: "Role", cell: ({ role }) => roleTitles[role] },
      ]}
    />
  );
}

function Details({ user }: { user: User }) {
  const { oidc } = user;
  return (
    <>
      {user.warnings.map((warning) => (
        <Callout key={warning} tone="wait">
          {sentence(warning)}
        </Callout>
      ))}
      <Facts
        items={[
          ["State", <UserState user={user} />],
          ["Email", user.email ?? "None"],
          ["Unix account", user.unixAccount ?? "None"],
          ["Signs in with", signInText(user) ?? "No password yet"],
          ["Recovery codes", user.hasTotp && `${user.recoveryCodesLeft} left`],
          ["Company account", oidc && `${oidc.subject} at ${oidc.issuer}`],
          ["Created", formatTime(user.createdAt)],
        ]}
      />
      {user.state !== "Pending" && (
        <Section title="Roles">
          <Roles user={user} />
        </Section>
      )}
      {user.state === "Active" && <Tokens user={user.name} />}
    </>
  );
}

function UserContent({ name }: { name: string }) {
  const navigate = useNavigate();
  const mayChange = administersServer(useCaller());
  const [ask, dialog] = useUserActions(() => void navigate({ to: "/users", replace: true }));
  const query = useRead(["user", name], (signal) =>
    api.GET("/api/v1/users/{name}", { params: { path: { name } }, signal }),
  );
  const user = query.data;
  const actions =
    user?.state === "Pending"
      ? mayChange && <ApprovalButtons user={user} ask={ask} />
      : user && (
          <>
            <LinkButton to="/workloads" search={{ filter: `user==${name}` }}>
              View workloads
            </LinkButton>
            <LinkButton to="/audit" search={{ user: name }}>
              View activity
            </LinkButton>
            {mayChange && (
              <>
                <Button variant="default" onClick={() => ask("edit", user)}>
                  Edit
                </Button>
                <UserMenu user={user} ask={ask} />
              </>
            )}
          </>
        );
  return (
    <Page
      title={name}
      note={user?.administrator && "Administrator"}
      parent={{ title: "Users", to: "/users" }}
      actions={actions}
    >
      <Loaded query={query}>{(found) => <Details user={found} />}</Loaded>
      {dialog}
    </Page>
  );
}

export function UserPage() {
  const { name = "" }: { name?: string } = useParams({ strict: false });
  return (
    <ForAdministrators title="Users">
      <UserContent key={name} name={name} />
    </ForAdministrators>
  );
}
