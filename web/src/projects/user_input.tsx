import { TextInput } from "@mantine/core";
import { useId, type ReactNode } from "react";
import { verbatim } from "../ui/fields";

interface Props {
  label: string;
  value: string;
  /** Offered while typing. Any other name may be given too. */
  known: readonly string[];
  error?: ReactNode;
  onChange: (value: string) => void;
}

/** The first input of a dialog. */
export function UserInput({ known, onChange, ...rest }: Props) {
  const id = useId();
  return (
    <>
      <TextInput
        {...verbatim}
        required
        withAsterisk={false}
        data-autofocus
        list={id}
        onChange={({ currentTarget }) => onChange(currentTarget.value.trim())}
        {...rest}
      />
      <datalist id={id}>
        {known.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
