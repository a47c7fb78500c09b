import { Button, Menu, Radio, Stack } from "@mantine/core";
import { Plus, Users } from "lucide-react";
import { useState } from "react";
import { api, type Reply } from "../api/client";
import { useChange } from "../api/queries";
import { useDepartments } from "../api/reads";
import { shellLine } from "../format/shell";
import { ConfirmDialog } from "../ui/confirm_dialog";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { FormDialog } from "../ui/form_dialog";
import { Section } from "../ui/page";
import { problemAt } from "../ui/prose";
import { RowMenu } from "../ui/row_menu";
import { Callout } from "../ui/status";
import { UserLink } from "./links";
import classes from "./projects.module.css";
import { useUsers } from "./reads";
import { holdersIn, roleTitles, type Holder, type Role } from "./roles";
import type { Unit } from "./unit";
import { UserInput } from "./user_input";

const kinds = {
  project: {
    path: "/api/v1/projects/{name}/members/{user}",
    flags: [],
    leaving: "What they have submitted goes on, and any sub-wallet of theirs is closed.",
    roles: [
      ["member", "Submits workloads, and uses its secrets and data sources"],
      ["administrator", "Also gives roles, shares out credit and stops anybody's workloads"],
      ["viewer", "Only sees its people, quota, balance and workloads"],
    ],
  },
  department: {
    path: "/api/v1/departments/{name}/members/{user}",
    flags: ["--role", "administrator"],
    leaving: "They keep any roles of their own in its projects.",
    roles: [
      ["administrator", "Creates, changes and administers its projects, within its quota"],
      ["viewer", "Sees each of its projects, and changes nothing"],
    ],
  },
} as const;

const nounOf = (unit: Unit) => ("members" in unit ? "project" : "department");

function useGiveRole(unit: Unit, onDone?: () => void) {
  return useChange(
    ({ user, role }: Holder): Reply<Unit> =>
      api.PUT(kinds[nounOf(unit)].path, {
        params: { path: { name: unit.name, user } },
        body: { role },
      }),
    {
      done: (_, { user, role }) => `Gave ${user} the role of ${role} in ${unit.name}`,
      onDone,
      quiet: onDone !== undefined,
    },
  );
}

function AddDialog({ unit, onClose }: { unit: Unit; onClose: () => void }) {
  const { roles } = kinds[nounOf(unit)];
  const [user, setUser] = useState("");
  const [role, setRole] = useState<Role>(roles[0][0]);
  const give = useGiveRole(unit, onClose);
  const listed = new Set(holdersIn(unit).map((holder) => holder.user));
  const known = (useUsers().data?.users ?? [])
    .filter(({ name, state }) => state === "Active" && !listed.has(name))
    .map(({ name }) => name);
  return (
    <FormDialog
      title={`Add to ${unit.name}`}
      action="Add"
      change={give}
      fields={["user"]}
      onSubmit={() => give.mutate({ user, role })}
      onClose={onClose}
    >
      <UserInput
        label="User"
        value={user}
        known={known}
        error={problemAt(give.error, "user")}
        onChange={setUser}
      />
      <Radio.Group
        label="Role"
        value={role}
        onChange={(picked) => setRole(roles.find(([each]) => each === picked)?.[0] ?? role)}
      >
        <Stack gap="xs" mt={4}>
          {roles.map(([each, rights]) => (
            <Radio key={each} value={each} label={roleTitles[each]} description={rights} />
          ))}
        </Stack>
      </Radio.Group>
    </FormDialog>
  );
}

/** Who has a role in a project or a department. */
export function RolesTab({ unit, canEdit }: { unit: Unit; canEdit: boolean }) {
  const noun = nounOf(unit);
  const { path, roles, flags, leaving } = kinds[noun];
  const [isAdding, setAdding] = useState(false);
  const [leaver, setLeaver] = useState<string>();
  const give = useGiveRole(unit);
  const above = useDepartments().data?.departments.find(
    ({ name }) => "department" in unit && name === unit.department,
  );
  const rights = new Map<Role, string>(roles);

  const menu = ({ user, role, through }: Holder) =>
    !through && (
      <RowMenu name={user}>
        {[...rights.keys()]
          .filter((other) => other !== role)
          .map((other) => (
            <Menu.Item key={other} onClick={() => give.mutate({ user, role: other })}>
              Make {other}
            </Menu.Item>
          ))}
        <Menu.Divider />
        <Menu.Item color="red" onClick={() => setLeaver(user)}>
          Remove
        </Menu.Item>
      </RowMenu>
    );

  return (
    <Section
      title="Members and roles"
      actions={
        canEdit && (
          <Button leftSection={<Plus size={14} />} onClick={() => setAdding(true)}>
            Add member
          </Button>
        )
      }
    >
      <Stack gap="sm">
        {noun === "project" && unit.name === "default" && (
          <Callout>Everybody may submit here, unless all their roles are viewer.</Callout>
        )}
        {"discovered" in unit && unit.discovered && (
          <Callout>Its members are the users of its Slurm account. Change them in Slurm.</Callout>
        )}
        <DataTable
          label="Members"
          rows={[...holdersIn(unit), ...(above ? holdersIn(above, above.name) : [])]}
          rowKey={({ user, through = "" }) => `${through}/${user}`}
          pageSize={100}
          empty={
            <Empty
              icon={Users}
              title={canEdit ? "Nobody is listed" : "You see nobody here"}
              command={
                canEdit
                  ? shellLine(["drover", noun, "add-member", unit.name, "ann", ...flags])
                  : undefined
              }
            >
              A role says what somebody may see and do in this {noun}.
            </Empty>
          }
          columns={[
            {
              title: "User",
              sortBy: ({ user }) => user,
              cell: ({ user }) => <UserLink name={user} />,
            },
            { title: "Role", sortBy: ({ role }) => role, cell: ({ role }) => roleTitles[role] },
            {
              title: "Rights",
              cell: ({ role, through }) => (
                <span className={classes.dim}>
                  {through ? `Through department ${through}` : rights.get(role)}
                </span>
              ),
            },
            canEdit && { title: "Actions", hideTitle: true, width: 50, cell: menu },
          ]}
        />
      </Stack>
      {isAdding && <AddDialog unit={unit} onClose={() => setAdding(false)} />}
      {leaver !== undefined && (
        <ConfirmDialog<Unit>
          title={`Remove ${leaver} from ${unit.name}?`}
          action="Remove"
          send={() => api.DELETE(path, { params: { path: { name: unit.name, user: leaver } } })}
          done={`Removed ${leaver} from ${unit.name}`}
          onClose={() => setLeaver(undefined)}
        >
          {leaving}
        </ConfirmDialog>
      )}
    </Section>
  );
}
