import { Button, Text } from "@mantine/core";
import { useState, type ReactNode } from "react";
import { useCaller } from "../api/caller";
import { api } from "../api/client";
import { useChange } from "../api/queries";
import { Dialog } from "../ui/dialog";
import { FormDialog } from "../ui/form_dialog";
import { Section } from "../ui/page";
import { problemAt } from "../ui/prose";
import classes from "./account.module.css";
import { Enrolment } from "./enrolment";
import { CodeInput, ExactInput, NewPassword } from "./inputs";

function PasswordDialog({ onClose }: { onClose: () => void }) {
  const { hasPassword } = useCaller();
  const [currentPassword, setCurrent] = useState("");
  const [password, setPassword] = useState("");
  const change = useChange(
    () => api.PUT("/api/v1/me/password", { body: { currentPassword, password } }),
    { quiet: true, done: "Your password is set", onDone: onClose },
  );
  return (
    <FormDialog
      title={hasPassword ? "Change password" : "Set a password"}
      action="Save"
      change={change}
      fields={["currentPassword", "password"]}
      onSubmit={() => change.mutate()}
      onClose={onClose}
    >
      <Text c="dimmed">Your other sessions end. API tokens go on working.</Text>
      {hasPassword && (
        <ExactInput
          data-autofocus
          size="xs"
          type="password"
          label="Current password"
          autoComplete="current-password"
          value={currentPassword}
          error={problemAt(change.error, "currentPassword")}
          onChange={setCurrent}
        />
      )}
      <NewPassword
        data-autofocus
        size="xs"
        label="New password"
        value={password}
        error={problemAt(change.error, "password")}
        onChange={setPassword}
      />
    </FormDialog>
  );
}

function RemovalDialog({ onClose }: { onClose: () => void }) {
  const [code, setCode] = useState("");
  const change = useChange(() => api.POST("/api/v1/me/totp/disable", { body: { code } }), {
    quiet: true,
    done: "Your authenticator is removed",
    onDone: onClose,
  });
  return (
    <FormDialog
      title="Remove your authenticator?"
      action="Remove"
      danger
      change={change}
      fields={["code"]}
      onSubmit={() => change.mutate()}
      onClose={onClose}
    >
      <Text c="dimmed">Its recovery codes stop working too.</Text>
      <CodeInput
        data-autofocus
        size="xs"
        description="From the app, or a recovery code."
        value={code}
        error={problemAt(change.error, "code")}
        onChange={setCode}
      />
    </FormDialog>
  );
}

function Way({ title, state, children }: { title: string; state: string; children?: ReactNode }) {
  return (
    <div className={classes.way}>
      <div>
        <h3>{title}</h3>
        <p className={classes.words}>{state}</p>
      </div>
      {children}
    </div>
  );
}

export function SignInSettings() {
  const { hasPassword, hasTotp, recoveryCodesLeft: left, oidc, readOnly } = useCaller();
  const [open, setOpen] = useState<"password" | "enrolment" | "removal">();
  const close = () => setOpen(undefined);
  const button = (title: string, dialog: typeof open) =>
    !readOnly && (
      <Button variant="default" onClick={() => setOpen(dialog)}>
        {title}
      </Button>
    );
  return (
    <Section title="Signing in">
      <div className={classes.ways}>
        {oidc && <Way title="Company account" state={`${oidc.subject} at ${oidc.issuer}`} />}
        {hasPassword ? (
          <Way title="Password" state="You can sign in with it from anywhere.">
            {button("Change password", "password")}
          </Way>
        ) : oidc ? (
          <Way title="Password" state="None. An administrator can give you a link to choose one." />
        ) : (
          <Way title="Password" state="None. With one you can sign in from any browser.">
            {button("Set a password", "password")}
          </Way>
        )}
        <Way
          title="Authenticator app"
          state={
            hasTotp
              ? `On, with ${left} recovery ${left === 1 ? "code" : "codes"} left.`
              : "Off. With one, signing in also takes a code from your phone."
          }
        >
          {hasTotp
            ? button("Remove authenticator", "removal")
            : button("Add authenticator", "enrolment")}
        </Way>
      </div>
      {open === "password" && <PasswordDialog onClose={close} />}
      {open === "removal" && <RemovalDialog onClose={close} />}
      {open === "enrolment" && (
        <Dialog title="Add an authenticator" size={400} onClose={close}>
          <Enrolment onDone={close} />
        </Dialog>
      )}
    </Section>
  );
}
