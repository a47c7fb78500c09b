import { Link, useLocation } from "@tanstack/react-router";
import { useState } from "react";
import { api } from "../api/client";
import { explain } from "../api/errors";
import { useChange } from "../api/queries";
import { problemAt } from "../ui/prose";
import { Entrance, StepForm } from "./entrance";
import { NewPassword } from "./inputs";
import { useSigningIn } from "./signing_in";

const toSignIn = <Link to="/sign-in">Go to sign-in</Link>;

/** Where an invitation or a reset link leads. Its secret is the URL's fragment. */
export function PasswordLinkPage() {
  const { pathname, hash: secret } = useLocation();
  const [isReset] = useState(pathname === "/reset");
  const [password, setPassword] = useState("");
  const signingIn = useSigningIn();
  const change = useChange(
    async () => {
      const reply = await api.POST("/api/v1/links/redeem", { body: { secret, password } });
      if (reply.data) signingIn.begin({ user: reply.data.name, password }, "/");
      return reply;
    },
    { quiet: true },
  );

  if (signingIn.step) return signingIn.step;
  if (change.data) {
    const words = signingIn.error ? explain(signingIn.error) : undefined;
    return <Entrance title="Your password is set" words={words} foot={toSignIn} />;
  }
  if (!secret) {
    return (
      <Entrance
        title="This link is incomplete"
        words="Open all of the link that you were given, with the part after “#”."
        foot={toSignIn}
      />
    );
  }
  return (
    <Entrance
      title={isReset ? "Choose a new password" : "Welcome to Drover"}
      words={
        isReset
          ? "This also ends your sessions and revokes your API tokens."
          : "Choose a password to accept your invitation."
      }
      foot={toSignIn}
    >
      <StepForm
        action="Set password"
        change={change}
        fields={["password"]}
        onSubmit={() => change.mutate()}
      >
        <NewPassword
          autoFocus
          value={password}
          error={problemAt(change.error, "password")}
          onChange={setPassword}
        />
      </StepForm>
    </Entrance>
  );
}
