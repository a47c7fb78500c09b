import { Status } from "../ui/status";
import type { User } from "./user_dialogs";

const tones = { Active: "good", Pending: "wait", Deactivated: "plain" } as const;

export function UserState({ user: { state } }: { user: User }) {
  return (
    <Status tone={tones[state]} hollow={state === "Pending"}>
      {state}
    </Status>
  );
}

/** Null if they have only tokens or the server's socket. */
export function signInText({ hasPassword, oidc, hasTotp }: User): string | null {
  const ways = [hasPassword && "Password", oidc && "Company account", hasTotp && "Authenticator"];
  return ways.filter(Boolean).join(", ") || null;
}
