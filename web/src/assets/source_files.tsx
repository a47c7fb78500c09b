import { Autocomplete, Button, Group, Stack, Textarea, TextInput } from "@mantine/core";
import { Plus, X } from "lucide-react";
import { FieldError, monospaced, verbatim } from "../ui/fields";
import { IconButton } from "../ui/icon_button";

/** A file's name, and its content or the name of its secret. */
export type SourceFile = readonly [string, string];

interface Props {
  files: readonly SourceFile[];
  onChange: (files: SourceFile[]) => void;
  /** Given if the files hold secrets. */
  secrets?: string[];
  error?: string;
}

export function SourceFiles({ files, onChange, secrets, error }: Props) {
  return (
    <Stack gap="sm">
      {files.map(([name, value], index) => {
        const set = (file: SourceFile) => onChange(files.with(index, file));
        const isRepeat = name !== "" && files.findIndex(([other]) => other === name) < index;
        return (
          <Stack key={index} gap={6} role="group" aria-label={`File ${index + 1}`}>
            <Group gap="xs" align="flex-start" wrap="nowrap">
              <TextInput
                {...verbatim}
                label="File name"
                flex={1}
                classNames={monospaced}
                value={name}
                error={isRepeat && "Another file has this name."}
                // The browser then refuses to submit, since one of the two would be lost.
                ref={(input) => input?.setCustomValidity(isRepeat ? "Choose another name." : "")}
                onChange={(event) => set([event.currentTarget.value, value])}
              />
              {secrets && (
                <Autocomplete
                  {...verbatim}
                  label="Secret"
                  flex={1}
                  data={secrets}
                  value={value}
                  onChange={(secret) => set([name, secret])}
                />
              )}
              <IconButton
                icon={X}
                label="Remove file"
                mt={26}
                disabled={files.length === 1}
                onClick={() => onChange(files.toSpliced(index, 1))}
              />
            </Group>
            {!secrets && (
              <Textarea
                {...verbatim}
                aria-label="Content"
                placeholder="Content. Whoever sees the source can read it."
                rows={4}
                resize="vertical"
                classNames={monospaced}
                value={value}
                onChange={(event) => set([name, event.currentTarget.value])}
              />
            )}
          </Stack>
        );
      })}
      <FieldError>{error}</FieldError>
      <div>
        <Button
          variant="default"
          leftSection={<Plus size={14} />}
          onClick={() => onChange([...files, ["", ""]])}
        >
          Add a file
        </Button>
      </div>
    </Stack>
  );
}
