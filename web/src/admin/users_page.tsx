import { Button, Group, NativeSelect } from "@mantine/core";
import { Plus, SearchX, Users } from "lucide-react";
import { useState } from "react";
import { administersServer, useCaller } from "../api/caller";
import { counted } from "../format/quantities";
import { UserLink } from "../projects/links";
import { useUsers } from "../projects/reads";
import { useUrlState } from "../shell/url_state";
import { DataTable, type Column } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Page, Section } from "../ui/page";
import { SearchBox } from "../ui/search_box";
import { Tag } from "../ui/status";
import { Time } from "../ui/time";
import { Toolbar } from "../ui/toolbar";
import { ForAdministrators } from "./for_administrators";
import { ApprovalButtons, UserMenu, useUserActions, type Ask } from "./user_actions";
import { InviteDialog, NewUserDialog, type User } from "./user_dialogs";
import { signInText, UserState } from "./user_facts";

const nameColumn: Column<User> = {
  title: "User",
  sortBy: ({ name }) => name,
  cell: ({ name, administrator }) => (
    <Group gap="xs" wrap="nowrap">
      <UserLink name={name} />
      {administrator && <Tag>Administrator</Tag>}
    </Group>
  ),
};

const emailColumn: Column<User> = { title: "Email", cell: ({ email }) => email };

const timeColumn = (title: string): Column<User> => ({
  title,
  sortBy: ({ createdAt }) => createdAt,
  cell: ({ createdAt }) => <Time at={createdAt} />,
});

const placesOf = ({ roles }: User) => roles.map(({ project, department }) => project ?? department);

function placesText(user: User): string | null {
  const places = placesOf(user);
  const more = places.length > 3 ? ` and ${places.length - 2} more` : "";
  return places.slice(0, more ? 2 : 3).join(", ") + more || null;
}

interface ListProps {
  users: User[];
  /** Given if the caller may change them. */
  ask?: Ask;
}

function SignUps({ users, ask }: ListProps) {
  return (
    <Section title="Waiting for approval" note={counted(users.length, "sign-up")}>
      <DataTable
        label="Sign-ups"
        rows={users}
        rowKey={({ name }) => name}
        pageSize={10}
        columns={[
          nameColumn,
          emailColumn,
          timeColumn("Asked"),
          ask !== undefined && {
            title: "Actions",
            hideTitle: true,
            cell: (user) => (
              <Group gap="xs" wrap="nowrap" justify="flex-end">
                <ApprovalButtons user={user} ask={ask} />
              </Group>
            ),
          },
        ]}
      />
    </Section>
  );
}

function Directory({ users, ask }: ListProps) {
  const url = useUrlState();
  const search = url.get("search") ?? "";
  const state = ["Active", "Deactivated"].find((each) => each === url.get("state"));
  const matches = (user: User) =>
    [user.name, user.email, user.unixAccount, ...placesOf(user)].some((text) =>
      text?.toLowerCase().includes(search.toLowerCase()),
    );
  return (
    <div>
      <Toolbar>
        <SearchBox
          label="Search users"
          value={search}
          onChange={(text) => url.set({ search: text }, { replace: true })}
        />
        <NativeSelect
          aria-label="State"
          value={state ?? ""}
          data={[{ value: "", label: "Any state" }, "Active", "Deactivated"]}
          onChange={({ currentTarget }) => url.set({ state: currentTarget.value })}
        />
      </Toolbar>
      <DataTable
        label="Users"
        rows={users.filter((user) => (!state || user.state === state) && matches(user))}
        rowKey={({ name }) => name}
        pageSize={100}
        empty={
          <Empty icon={SearchX} title="No user matches">
            The search looks at names, addresses, Unix accounts, projects and departments.
          </Empty>
        }
        columns={[
          nameColumn,
          emailColumn,
          {
            title: "State",
            sortBy: (user) => user.state,
            cell: (user) => <UserState user={user} />,
          },
          { title: "Roles in", cell: placesText },
          { title: "Unix account", cell: ({ unixAccount }) => unixAccount },
          { title: "Signs in with", cell: signInText },
          timeColumn("Created"),
          ask !== undefined && {
            title: "Actions",
            hideTitle: true,
            width: 50,
            cell: (user) => <UserMenu user={user} ask={ask} />,
          },
        ]}
      />
    </div>
  );
}

function UsersContent() {
  const [adding, setAdding] = useState<"create" | "invite">();
  const mayChange = administersServer(useCaller());
  const [open, dialog] = useUserActions();
  const ask = mayChange ? open : undefined;
  const close = () => setAdding(undefined);
  const waits = ({ state }: User) => state === "Pending";
  return (
    <Page
      title="Users"
      actions={
        mayChange && (
          <>
            <Button variant="default" onClick={() => setAdding("create")}>
              New user
            </Button>
            <Button leftSection={<Plus size={14} />} onClick={() => setAdding("invite")}>
              Invite
            </Button>
          </>
        )
      }
    >
      <Loaded query={useUsers(5000)}>
        {({ users }) => (
          <>
            {users.some(waits) && <SignUps users={users.filter(waits)} ask={ask} />}
            <Directory users={users.filter((user) => !waits(user))} ask={ask} />
            {users.length === 1 && mayChange && (
              <Empty
                icon={Users}
                title="Nobody else is here yet"
                command="drover user invite ann --unix-account lab1"
                action={
                  <Button variant="default" onClick={() => setAdding("invite")}>
                    Invite somebody
                  </Button>
                }
              >
                An invitation is a link by which somebody chooses a password.
              </Empty>
            )}
          </>
        )}
      </Loaded>
      {adding === "create" && <NewUserDialog onClose={close} />}
      {adding === "invite" && <InviteDialog onClose={close} />}
      {dialog}
    </Page>
  );
}

export function UsersPage() {
  return (
    <ForAdministrators title="Users">
      <UsersContent />
    </ForAdministrators>
  );
}
