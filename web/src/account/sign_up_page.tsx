import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { api } from "../api/client";
import { useChange } from "../api/queries";
import { Loaded } from "../ui/loaded";
import { problemAt } from "../ui/prose";
import { useSignInMethods } from "./company";
import { Entrance, StepForm } from "./entrance";
import { ExactInput, NewPassword } from "./inputs";

const toSignIn = <Link to="/sign-in">Back to sign-in</Link>;

export function SignUpPage() {
  return (
    <Loaded query={useSignInMethods()}>
      {({ signUp }) =>
        signUp ? (
          <SignUpForm />
        ) : (
          <Entrance
            title="This server takes no sign-ups"
            words="Ask an administrator for an invitation."
            foot={toSignIn}
          />
        )
      }
    </Loaded>
  );
}

function SignUpForm() {
  const [name, setName] = useState("");
  const [email, setEmail] = useState("");
  const [password, setPassword] = useState("");
  const change = useChange(
    () => api.POST("/api/v1/sign-ups", { body: { name: name.trim(), email, password } }),
    { quiet: true },
  );
  if (change.data) {
    return (
      <Entrance
        title="Waiting for approval"
        words={`You can sign in as ${change.data.name} once an administrator has approved your request.`}
        foot={toSignIn}
      />
    );
  }
  return (
    <Entrance
      title="Ask for an account"
      words="An administrator approves each request."
      foot={toSignIn}
    >
      <StepForm
        action="Send request"
        change={change}
        fields={["name", "email", "password"]}
        onSubmit={() => change.mutate()}
      >
        <ExactInput
          label="User name"
          autoComplete="username"
          autoFocus
          value={name}
          error={problemAt(change.error, "name")}
          onChange={setName}
        />
        <ExactInput
          type="email"
          label="Email"
          autoComplete="email"
          value={email}
          error={problemAt(change.error, "email")}
          onChange={setEmail}
        />
        <NewPassword
          value={password}
          error={problemAt(change.error, "password")}
          onChange={setPassword}
        />
      </StepForm>
    </Entrance>
  );
}
