import { Group, TextInput, type TextInputProps } from "@mantine/core";
import { useId, useState, type ReactNode } from "react";
import { verbatim } from "./fields";

/** Filters above a table, with `actions` at the right. */
export function Toolbar({ actions, children }: { actions?: ReactNode; children: ReactNode }) {
  return (
    <Group gap="xs" mb="sm" align="flex-end">
      {children}
      {actions && (
        <Group gap="xs" ml="auto">
          {actions}
        </Group>
      )}
    </Group>
  );
}

interface Props extends Omit<TextInputProps, "value" | "onChange"> {
  value: string | undefined;
  /** Offered while typing. */
  known?: readonly (string | null)[];
  onChange: (value: string | undefined) => void;
}

/** For a value that means nothing until it is whole, so it is applied by Enter or by leaving. */
export function FilterInput({ value = "", known = [], onChange, ...rest }: Props) {
  const id = useId();
  const [text, setText] = useState({ typed: value, given: value });
  if (value !== text.given) setText({ typed: value, given: value });
  const apply = (typed: string) => {
    if (typed.trim() !== value) onChange(typed.trim() || undefined);
  };
  return (
    <>
      <TextInput
        {...verbatim}
        w={150}
        list={known.length > 0 ? id : undefined}
        value={text.typed}
        onChange={({ currentTarget, nativeEvent }) => {
          setText({ typed: currentTarget.value, given: value });
          const isTyping = nativeEvent instanceof InputEvent && Boolean(nativeEvent.inputType);
          if (!isTyping && known.includes(currentTarget.value)) apply(currentTarget.value);
        }}
        onBlur={() => apply(text.typed)}
        onKeyDown={({ key }) => key === "Enter" && apply(text.typed)}
        {...rest}
      />
      <datalist id={id}>
        {[...new Set(known)].map((each) => each && <option key={each} value={each} />)}
      </datalist>
    </>
  );
}
