import { TextInput, type TextInputProps } from "@mantine/core";
import { useState } from "react";

interface Props extends Omit<TextInputProps, "value" | "onChange"> {
  value: string;
  onChange: (value: string) => void;
}

/** It must be filled in, and is taken letter for letter. */
export function ExactInput({ onChange, ...rest }: Props) {
  return (
    <TextInput
      size="sm"
      required
      withAsterisk={false}
      autoCapitalize="none"
      spellCheck={false}
      onChange={(event) => onChange(event.currentTarget.value)}
      {...rest}
    />
  );
}

export function CodeInput(props: Props) {
  return (
    <ExactInput
      label="Code"
      autoComplete="one-time-code"
      styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
      {...props}
    />
  );
}

/** Two inputs. Their form is not sent while they differ. */
export function NewPassword({ label = "Password", ...first }: Props & { label?: string }) {
  const [repeated, setRepeated] = useState("");
  const [isJudged, setJudged] = useState(false);
  const mismatch = repeated === first.value ? "" : "The two passwords differ.";
  return (
    <>
      <ExactInput
        type="password"
        label={label}
        autoComplete="new-password"
        description={!first.error && "At least 12 characters."}
        {...first}
      />
      <TextInput
        ref={(input) => input?.setCustomValidity(mismatch)}
        size={first.size ?? "sm"}
        type="password"
        label={`${label} again`}
        autoComplete="new-password"
        value={repeated}
        error={isJudged && mismatch}
        onChange={(event) => setRepeated(event.currentTarget.value)}
        onInvalid={(event) => {
          event.preventDefault();
          setJudged(true);
        }}
      />
    </>
  );
}
