import { Button, Group, Stack } from "@mantine/core";
import { useState } from "react";
import { api } from "../api/client";
import { patchBetween } from "../api/merge_patch";
import { useChange } from "../api/queries";
import { useProjects } from "../api/reads";
import type { Schema } from "../api/types";
import { formatTime } from "../format/time";
import { fieldsOf, type Fields } from "../ui/binding";
import { CodeBlock } from "../ui/code_block";
import { Dialog } from "../ui/dialog";
import { CheckField, ChoiceField, FieldRow, TextField } from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";

export type User = Schema<"UserReport">;
type Settings = Schema<"UserSettings">;

interface Props {
  user: User;
  onClose: () => void;
}

const settingNames = ["name", "email", "unixAccount", "administrator"];

function AccountInput({ field }: { field: Fields<Schema<"Approval">> }) {
  return (
    <TextField
      label="Unix account"
      description="Their work on local and Slurm pools runs as it. Without one, they can use only Kubernetes pools."
      bind={field("unixAccount")}
      data-autofocus
    />
  );
}

function SettingInputs({ field, isNew }: { field: Fields<Settings>; isNew: boolean }) {
  return (
    <>
      {isNew && (
        <TextField
          label="Name"
          description="Small letters, digits, -, _ and dots. It cannot be changed later."
          bind={field("name")}
          data-autofocus
        />
      )}
      <TextField label="Email" bind={field("email")} data-autofocus />
      <AccountInput field={field} />
      <CheckField
        label="Administrator"
        description="May do everything, in every project."
        bind={field("administrator")}
      />
    </>
  );
}

export function LinkDialog(props: { link: Schema<"LinkReport">; onClose: () => void }) {
  const { user, link, expiresAt } = props.link;
  return (
    <Dialog title={`Link for ${user}`} size="lg" onClose={props.onClose}>
      <Stack gap="sm">
        <div>
          Send this to {user}, who chooses a password by it. It works once, until{" "}
          {formatTime(expiresAt)}, and is not shown again.
        </div>
        <CodeBlock label="link" text={link} />
        <Group justify="flex-end">
          <Button onClick={props.onClose}>Done</Button>
        </Group>
      </Stack>
    </Dialog>
  );
}

export function NewUserDialog({ onClose }: Pick<Props, "onClose">) {
  const [body, setBody] = useState<Settings>({});
  const create = useChange(() => api.POST("/api/v1/users", { body }), {
    done: ({ name }) => `Created ${name}`,
    onDone: onClose,
    quiet: true,
  });
  return (
    <FormDialog
      title="New user"
      action="Create"
      change={create}
      fields={settingNames}
      onSubmit={() => create.mutate()}
      onClose={onClose}
    >
      <div>They get no password, which suits a script's token or a company account.</div>
      <SettingInputs isNew field={fieldsOf(body, setBody, create.error)} />
    </FormDialog>
  );
}

/** `user` is one who has yet to choose a password. */
export function InviteDialog({ user, onClose }: Partial<Props> & Pick<Props, "onClose">) {
  const [body, setBody] = useState<Schema<"InvitationRequest">>({ name: user?.name });
  const projects = useProjects().data?.projects.map(({ name }) => name) ?? [];
  const invite = useChange(() => api.POST("/api/v1/invitations", { body }), { quiet: true });
  if (invite.data) return <LinkDialog link={invite.data} onClose={onClose} />;
  const field = fieldsOf(body, setBody, invite.error);
  return (
    <FormDialog
      title={user ? `Invite ${user.name}` : "Invite a user"}
      action="Make a link"
      change={invite}
      fields={[...(user ? [] : settingNames), "project", "expiresIn"]}
      onSubmit={() => invite.mutate()}
      onClose={onClose}
    >
      {!user && <SettingInputs isNew field={field} />}
      <FieldRow>
        <ChoiceField
          label="Add to project"
          placeholder="None"
          choices={projects}
          bind={field("project")}
          data-autofocus
        />
        <TextField label="Link expires in" placeholder="7d" bind={field("expiresIn")} />
      </FieldRow>
    </FormDialog>
  );
}

export function EditUserDialog({ user, onClose }: Props) {
  const { name, email, unixAccount, administrator } = user;
  const [base] = useState<Settings>({ email, unixAccount, administrator });
  const [draft, setDraft] = useState(base);
  const body = patchBetween(base, { ...draft, administrator: draft.administrator ?? false });
  const edit = useChange(
    () => api.PATCH("/api/v1/users/{name}", { params: { path: { name } }, body }),
    { done: `Saved ${name}`, onDone: onClose, quiet: true },
  );
  return (
    <FormDialog
      title={`Edit ${name}`}
      action="Save"
      change={edit}
      fields={settingNames.slice(1)}
      onSubmit={() => edit.mutate()}
      onClose={onClose}
    >
      <SettingInputs isNew={false} field={fieldsOf(draft, setDraft, edit.error)} />
    </FormDialog>
  );
}

export function ApproveDialog({ user: { name, email }, onClose }: Props) {
  const [body, setBody] = useState<Schema<"Approval">>({});
  const approve = useChange(
    () => api.POST("/api/v1/users/{name}/approve", { params: { path: { name } }, body }),
    { done: `Approved ${name}`, onDone: onClose, quiet: true },
  );
  return (
    <FormDialog
      title={`Approve ${name}?`}
      action="Approve"
      change={approve}
      fields={["unixAccount"]}
      onSubmit={() => approve.mutate()}
      onClose={onClose}
    >
      <div>They can then sign in. Nothing has checked that {email} is their address.</div>
      <AccountInput field={fieldsOf(body, setBody, approve.error)} />
    </FormDialog>
  );
}

export function CompanyAccountDialog({ user: { name, oidc }, onClose }: Props) {
  const [body, setBody] = useState<Schema<"OidcLinkRequest">>({ subject: oidc?.subject });
  const link = useChange(
    () => api.PUT("/api/v1/users/{name}/oidc", { params: { path: { name } }, body }),
    { done: `Linked ${name}`, onDone: onClose, quiet: true },
  );
  return (
    <FormDialog
      title={`Link a company account to ${name}`}
      action="Link"
      change={link}
      fields={["subject"]}
      onSubmit={() => link.mutate()}
      onClose={onClose}
    >
      <TextField
        code
        label="Subject"
        description={`The account's sub claim, which a refused sign-in shows. That account then signs in as ${name}, in place of any other.`}
        bind={fieldsOf(body, setBody, link.error)("subject")}
        data-autofocus
      />
    </FormDialog>
  );
}
