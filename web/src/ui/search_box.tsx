import { TextInput, type TextInputProps } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { Search } from "lucide-react";
import { useState, type Ref } from "react";

interface Props extends Omit<TextInputProps, "value" | "onChange" | "label"> {
  label: string;
  value: string;
  /** Called once typing pauses. */
  onChange: (value: string) => void;
  ref?: Ref<HTMLInputElement>;
}

export function SearchBox({ label, value, onChange, ...rest }: Props) {
  const [text, setText] = useState({ typed: value, sent: value, given: value });
  if (value !== text.given) {
    // The echo of what was sent must not undo what has been typed since.
    setText({ typed: value === text.sent ? text.typed : value, sent: value, given: value });
  }
  const send = useDebouncedCallback((typed: string) => {
    setText((before) => ({ ...before, sent: typed }));
    onChange(typed);
  }, 150);
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      leftSection={<Search size={14} />}
      w={220}
      value={text.typed}
      onChange={({ currentTarget: { value: typed } }) => {
        setText((before) => ({ ...before, typed }));
        send(typed);
      }}
      {...rest}
    />
  );
}
