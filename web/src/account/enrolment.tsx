import { Button, Group, Stack } from "@mantine/core";
import { useEffect, useRef, useState } from "react";
import { api } from "../api/client";
import { downloadText } from "../api/passes";
import { useChange } from "../api/queries";
import { CodeBlock } from "../ui/code_block";
import { CopyButton } from "../ui/copy_button";
import { Loading } from "../ui/empty";
import { Failure } from "../ui/loaded";
import { problemAt } from "../ui/prose";
import classes from "./account.module.css";
import { StepForm } from "./entrance";
import { CodeInput } from "./inputs";

/** Black on white in both themes, since some cameras read nothing else. */
function QrCode({ rows }: { rows: string[] }) {
  const margin = 4;
  const size = rows.length + 2 * margin;
  const squares = rows.flatMap((row, y) =>
    Array.from(row, (cell, x) => (cell === "1" ? `M${x + margin} ${y + margin}h1v1h-1z` : "")),
  );
  return (
    <svg
      className={classes.qr}
      role="img"
      aria-label="QR code"
      width={size * 4 + 2}
      height={size * 4 + 2}
      viewBox={`0 0 ${size} ${size}`}
      shapeRendering="crispEdges"
    >
      <rect width={size} height={size} fill="white" />
      <path d={squares.join("")} fill="black" />
    </svg>
  );
}

function RecoveryCodes({ codes, onDone }: { codes: string[]; onDone: () => void }) {
  const text = codes.map((code) => `${code}\n`).join("");
  return (
    <Stack gap="sm">
      <p className={classes.words}>
        Your authenticator is on. Keep these recovery codes somewhere safe: each stands in for a
        code once, and they are not shown again.
      </p>
      <ul className={classes.codes} aria-label="Recovery codes">
        {codes.map((code) => (
          <li key={code}>{code}</li>
        ))}
      </ul>
      <Group gap="xs">
        <Button
          variant="default"
          autoFocus
          onClick={() => downloadText(text, "drover-recovery-codes.txt")}
        >
          Download
        </Button>
        <CopyButton text={text} label="recovery codes" />
        <Button ml="auto" onClick={onDone}>
          I have saved them
        </Button>
      </Group>
    </Stack>
  );
}

/** Adds an authenticator, from its secret to the recovery codes. */
export function Enrolment({ onDone }: { onDone: () => void }) {
  const [code, setCode] = useState("");
  const enrolment = useChange(() => api.POST("/api/v1/me/totp"), { quiet: true });
  const confirmation = useChange(() => api.POST("/api/v1/me/totp/confirm", { body: { code } }), {
    quiet: true,
  });
  // Each request replaces the secret, so there must be only one.
  const hasBegun = useRef(false);
  const { mutate: begin } = enrolment;
  useEffect(() => {
    if (!hasBegun.current) begin();
    hasBegun.current = true;
  }, [begin]);

  if (confirmation.data) {
    return <RecoveryCodes codes={confirmation.data.recoveryCodes} onDone={onDone} />;
  }
  if (enrolment.error) return <Failure error={enrolment.error} retry={() => begin()} />;
  if (!enrolment.data) return <Loading />;
  return (
    <StepForm
      action="Turn on"
      change={confirmation}
      fields={["code"]}
      onSubmit={() => confirmation.mutate()}
    >
      <p className={classes.words}>
        Scan this with an authenticator app, or type in the key. Then enter the code that the app
        shows.
      </p>
      <QrCode rows={enrolment.data.qrCode} />
      <CodeBlock label="key" text={enrolment.data.secret} />
      <CodeInput
        autoFocus
        inputMode="numeric"
        value={code}
        error={problemAt(confirmation.error, "code")}
        onChange={setCode}
      />
    </StepForm>
  );
}
