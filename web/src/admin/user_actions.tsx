import { Button, Menu } from "@mantine/core";
import { useState, type ReactNode } from "react";
import { api, type Reply } from "../api/client";
import { useRead } from "../api/queries";
import type { Schema } from "../api/types";
import { ConfirmDialog } from "../ui/confirm_dialog";
import { RowMenu } from "../ui/row_menu";
import {
  ApproveDialog,
  CompanyAccountDialog,
  EditUserDialog,
  InviteDialog,
  LinkDialog,
  type User,
} from "./user_dialogs";

const forms = {
  edit: EditUserDialog,
  invite: InviteDialog,
  approve: ApproveDialog,
  link: CompanyAccountDialog,
  "reset-password": ResetPasswordDialog,
};

const questions = {
  reject: {
    action: "Reject",
    done: "Rejected",
    whom: "the sign-up of ",
    effect: "It is removed, and they are not told.",
  },
  deactivate: {
    action: "Deactivate",
    done: "Deactivated",
    whom: "",
    effect: "Their sessions, tokens and links end, and they cannot sign in. Their workloads go on.",
  },
  activate: {
    action: "Activate",
    done: "Activated",
    whom: "",
    effect: "They can sign in again, with the roles that they had. Their old tokens stay ended.",
  },
  "reset-totp": {
    action: "Remove",
    done: "Removed",
    whom: "the authenticator of ",
    effect: "Their sessions end, and they can sign in with no code until they set up another.",
  },
  unlink: {
    action: "Unlink",
    done: "Unlinked",
    whom: "the company account of ",
    effect: "Their sessions end, and so do the roles that their groups gave.",
  },
};

type Verb = keyof typeof forms | keyof typeof questions;
export type Ask = (verb: Verb, user: User) => void;

interface Props {
  user: User;
  onClose: () => void;
}

function ResetPasswordDialog({ user: { name }, onClose }: Props) {
  const [link, setLink] = useState<Schema<"LinkReport">>();
  if (link) return <LinkDialog link={link} onClose={onClose} />;
  return (
    <ConfirmDialog
      title={`Reset the password of ${name}?`}
      action="Make a link"
      danger={false}
      send={() => api.POST("/api/v1/users/{name}/reset-password", { params: { path: { name } } })}
      onDone={setLink}
      onClose={onClose}
    >
      Nothing changes until the link is used. That ends their sessions and tokens.
    </ConfirmDialog>
  );
}

const isForm = (verb: Verb): verb is keyof typeof forms => verb in forms;

/** The dialog is apart from the controls, since a row may leave its table while it is open. */
export function useUserActions(onRejected?: () => void): [Ask, ReactNode] {
  const [asked, setAsked] = useState<{ verb: Verb; user: User }>();
  const ask: Ask = (verb, user) => setAsked({ verb, user });
  const onClose = () => setAsked(undefined);
  if (!asked) return [ask, null];
  const { verb, user } = asked;
  if (isForm(verb)) {
    const Form = forms[verb];
    return [ask, <Form user={user} onClose={onClose} />];
  }
  const { action, done, whom, effect } = questions[verb];
  const params = { path: { name: user.name } };
  const send = (): Reply<User> =>
    verb === "unlink"
      ? api.DELETE("/api/v1/users/{name}/oidc", { params })
      : api.POST(`/api/v1/users/{name}/${verb}`, { params });
  return [
    ask,
    <ConfirmDialog
      title={`${action} ${whom}${user.name}?`}
      action={action}
      danger={verb !== "activate"}
      send={send}
      done={`${done} ${whom}${user.name}`}
      onDone={verb === "reject" ? onRejected : undefined}
      onClose={onClose}
    >
      {effect}
    </ConfirmDialog>,
  ];
}

export function ApprovalButtons({ user, ask }: { user: User; ask: Ask }) {
  const button = (verb: Verb, title: string) => (
    <Button variant="default" aria-label={`${title} ${user.name}`} onClick={() => ask(verb, user)}>
      {title}
    </Button>
  );
  return (
    <>
      {button("reject", "Reject")}
      {button("approve", "Approve")}
    </>
  );
}

function MenuItems({ user, ask }: { user: User; ask: Ask }) {
  const methods = useRead(["sign-in-methods"], (signal) =>
    api.GET("/api/v1/sign-in-methods", { signal }),
  );
  const isActive = user.state === "Active";
  const item = (verb: Verb, title: string) => (
    <Menu.Item color={verb === "deactivate" ? "red" : undefined} onClick={() => ask(verb, user)}>
      {title}
    </Menu.Item>
  );
  return (
    <>
      {item("edit", "Edit")}
      {isActive && !user.hasPassword && item("invite", "Invite")}
      {isActive && user.hasPassword && item("reset-password", "Reset password")}
      {user.hasTotp && item("reset-totp", "Remove authenticator")}
      {isActive && methods.data?.oidc && item("link", "Link company account")}
      {user.oidc && item("unlink", "Unlink company account")}
      <Menu.Divider />
      {isActive ? item("deactivate", "Deactivate") : item("activate", "Activate")}
    </>
  );
}

export function UserMenu({ user, ask }: { user: User; ask: Ask }) {
  return (
    <RowMenu name={user.name}>
      <MenuItems user={user} ask={ask} />
    </RowMenu>
  );
}
