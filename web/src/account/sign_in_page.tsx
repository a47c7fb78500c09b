import { Anchor, Button, Divider } from "@mantine/core";
import { Link, useLocation, useNavigate } from "@tanstack/react-router";
import { useEffect, useRef, useState } from "react";
import { api } from "../api/client";
import { explain, sentence } from "../api/errors";
import { useChange } from "../api/queries";
import { setToken, useToken } from "../api/session";
import { useUrlState } from "../shell/url_state";
import { CodeBlock } from "../ui/code_block";
import { Loading } from "../ui/empty";
import { Callout } from "../ui/status";
import { takeDeparture, useDeparture, useSignInMethods } from "./company";
import { Entrance, StepForm } from "./entrance";
import { ExactInput } from "./inputs";
import { localPath } from "./local_path";
import { useSigningIn, type SigningIn } from "./signing_in";

/**
 * Takes a link's secret, or the provider's confirmation, out of the URL and signs in with it.
 * `next` is the page that was asked for, even from before the visit to the provider.
 */
function useArrival({ begin }: SigningIn): { hasArrived: boolean; next: string } {
  const navigate = useNavigate();
  const { hash } = useLocation();
  const [next, setNext] = useState(localPath(useUrlState().get("next")));
  const [hasArrived, setArrived] = useState(false);
  const taken = useRef("");
  const fragment = new URLSearchParams(hash);
  const [secret, confirmation] = [fragment.get("link"), fragment.get("confirmation")];
  useEffect(() => {
    if (hash === taken.current) return;
    taken.current = hash;
    if (secret !== null) {
      begin({ secret }, next);
    } else if (confirmation !== null) {
      const departure = takeDeparture();
      setNext(departure.next);
      begin({ flow: departure.flow, confirmation }, departure.next);
    } else {
      return;
    }
    setArrived(true);
    void navigate({ href: "/sign-in", replace: true });
  }, [hash, secret, confirmation, begin, next, navigate]);
  return { hasArrived: hasArrived || secret !== null || confirmation !== null, next };
}

export function SignInPage() {
  const navigate = useNavigate();
  const token = useToken();
  const methods = useSignInMethods();
  const signingIn = useSigningIn();
  const { hasArrived, next } = useArrival(signingIn);
  const departure = useDeparture(next);
  const [user, setUser] = useState("");
  const [password, setPassword] = useState("");
  const [usesToken, setUsesToken] = useState(false);
  const [hasTyped, setTyped] = useState(false);

  // With a spent link, somebody who is signed in already has no reason to stay either.
  const isLetIn = token !== null && (!hasArrived || (signingIn.error !== null && !signingIn.step));
  useEffect(() => {
    if (isLetIn) void navigate({ href: next, replace: true });
  }, [isLetIn, navigate, next]);

  if (signingIn.step) return signingIn.step;
  if (isLetIn || methods.isLoading || (signingIn.isPending && !hasTyped)) return <Loading />;
  if (usesToken) return <TokenStep next={next} onBack={() => setUsesToken(false)} />;
  const hasCompany = methods.data?.oidc;
  const problem = departure.error ?? (hasTyped ? null : signingIn.error);
  return (
    <Entrance
      title="Sign in"
      foot={
        <>
          <span>No password? This prints a link that signs you in:</span>
          <CodeBlock label="command" text="drover console" />
          <span>
            You can also{" "}
            <Anchor component="button" underline="always" onClick={() => setUsesToken(true)}>
              use an API token
            </Anchor>
            {methods.data?.signUp && (
              <>
                {" or "}
                <Link to="/sign-up">ask for an account</Link>
              </>
            )}
            .
          </span>
        </>
      }
    >
      {problem && <Callout tone="bad">{explain(problem)}</Callout>}
      {hasCompany && (
        <>
          <Button size="sm" loading={departure.isPending} onClick={() => departure.mutate()}>
            Continue with your company account
          </Button>
          <Divider label="or" color="var(--line)" />
        </>
      )}
      <StepForm
        action="Sign in"
        secondary={hasCompany}
        change={{ ...signingIn, error: hasTyped ? signingIn.error : null }}
        onSubmit={() => {
          setTyped(true);
          signingIn.begin({ user: user.trim(), password }, next);
        }}
      >
        <ExactInput
          label="User name"
          autoComplete="username"
          autoFocus={!hasCompany}
          value={user}
          onChange={setUser}
        />
        <ExactInput
          type="password"
          label="Password"
          autoComplete="current-password"
          value={password}
          onChange={setPassword}
        />
      </StepForm>
    </Entrance>
  );
}

function TokenStep({ next, onBack }: { next: string; onBack: () => void }) {
  const navigate = useNavigate();
  const [text, setText] = useState("");
  // A header can hold only ASCII, and a real token is not changed by this.
  const token = encodeURIComponent(text.trim());
  const check = useChange(
    () => api.GET("/api/v1/me", { headers: { Authorization: `Bearer ${token}` } }),
    {
      quiet: true,
      onDone: () => {
        setToken(token);
        void navigate({ href: next, replace: true });
      },
    },
  );
  return (
    <Entrance
      title="Use an API token"
      words="This browser keeps it until you sign out, and can do what the token can."
      foot={
        <>
          <span>This prints one:</span>
          <CodeBlock label="command" text="drover token create" />
          <Anchor component="button" underline="always" ta="left" onClick={onBack}>
            Sign in another way
          </Anchor>
        </>
      }
    >
      <StepForm action="Sign in" change={{ ...check, error: null }} onSubmit={() => check.mutate()}>
        <ExactInput
          type="password"
          label="Token"
          autoComplete="off"
          autoFocus
          value={text}
          error={check.error && sentence(check.error.message)}
          onChange={setText}
        />
      </StepForm>
    </Entrance>
  );
}
