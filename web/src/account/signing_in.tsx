// What every way of signing in ends with: a code if one is due, and then the session.

import { Anchor, Button, Stack } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import { useState, type ReactNode } from "react";
import { api, dataOf } from "../api/client";
import { blames } from "../api/errors";
import { useChange } from "../api/queries";
import { currentToken, setToken } from "../api/session";
import type { Schema } from "../api/types";
import { problemAt } from "../ui/prose";
import { Entrance, StepForm } from "./entrance";
import { CodeInput } from "./inputs";

export type Proof =
  { user: string; password: string } | { secret: string } | { flow: string; confirmation: string };

interface Attempt {
  proof: Proof;
  /** The page to go on to. */
  next: string;
  code?: string;
}

function openSession({ proof, code }: Attempt) {
  if ("user" in proof) return api.POST("/api/v1/sessions", { body: { ...proof, code } });
  if ("secret" in proof) return api.POST("/api/v1/links/sessions", { body: { ...proof, code } });
  return api.POST("/api/v1/oidc/sessions", { body: { ...proof, code } });
}

async function presentUser(): Promise<string | undefined> {
  if (!currentToken()) return undefined;
  return (await dataOf(api.GET("/api/v1/me")).catch(() => undefined))?.name;
}

export interface SigningIn {
  begin: (proof: Proof, next: string) => void;
  isPending: boolean;
  error: Error | null;
  /** A page to show in place of the caller's, while more is needed. */
  step: ReactNode;
}

export function useSigningIn(): SigningIn {
  const navigate = useNavigate();
  const [uncoded, setUncoded] = useState<Attempt>();
  const [code, setCode] = useState("");
  const [rival, setRival] = useState<{ user: string; session: Schema<"SessionReport"> }>();

  const enter = (token: string | undefined, next = "/") => {
    if (token) setToken(token);
    void navigate({ href: next, replace: true });
  };
  const change = useChange(
    async (attempt: Attempt) => {
      const reply = await openSession(attempt).catch((error: unknown) => {
        if (blames(error, "code")) setUncoded(attempt);
        throw error;
      });
      // A link that somebody else has sent must not quietly put their account in place of ours.
      const user = await presentUser();
      if (user && reply.data && user !== reply.data.user) setRival({ user, session: reply.data });
      else enter(reply.data?.token, attempt.next);
      return reply;
    },
    { quiet: true },
  );
  const lacksCode = blames(change.error, "code") && !change.variables?.code;
  const state = { isPending: change.isPending, error: lacksCode ? null : change.error };
  const startAgain = () => {
    setUncoded(undefined);
    setCode("");
    change.reset();
  };

  const step = rival ? (
    <Entrance
      title="Change account?"
      words={`You are signed in as ${rival.user}, and this link is for ${rival.session.user}.`}
    >
      <Stack gap="xs">
        <Button size="sm" onClick={() => enter(undefined)}>
          Stay as {rival.user}
        </Button>
        <Button size="sm" variant="default" onClick={() => enter(rival.session.token)}>
          Sign in as {rival.session.user}
        </Button>
      </Stack>
    </Entrance>
  ) : (
    uncoded && (
      <Entrance
        key="code"
        title="Enter your code"
        words="The six digits from your authenticator app, or one of your recovery codes."
        foot={
          <span>
            Lost both? An administrator can remove your authenticator.{" "}
            <Anchor component="button" underline="always" onClick={startAgain}>
              Start again
            </Anchor>
          </span>
        }
      >
        <StepForm
          action="Verify"
          change={state}
          fields={["code"]}
          onSubmit={() => change.mutate({ ...uncoded, code })}
        >
          <CodeInput
            autoFocus
            value={code}
            error={problemAt(state.error, "code")}
            onChange={setCode}
          />
        </StepForm>
      </Entrance>
    )
  );
  return { ...state, step, begin: (proof, next) => change.mutate({ proof, next }) };
}
