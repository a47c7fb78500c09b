import { Anchor } from "@mantine/core";
import { useCaller } from "../api/caller";
import { signOut } from "../api/sign_out";
import { Enrolment } from "./enrolment";
import { Entrance } from "./entrance";

export function TotpRequiredPage({ onDone }: { onDone: () => void }) {
  return (
    <Entrance
      title="Add an authenticator"
      words="This server asks for a one-time code at every sign-in."
      foot={
        <span>
          Signed in as {useCaller().name}.{" "}
          <Anchor component="button" underline="always" onClick={signOut}>
            Sign out
          </Anchor>
        </span>
      }
    >
      <Enrolment onDone={onDone} />
    </Entrance>
  );
}
