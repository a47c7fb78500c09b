import { Button, Checkbox, Group, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { api } from "../api/client";
import { useChange } from "../api/queries";
import { shellWord } from "../format/shell";
import { CodeBlock } from "../ui/code_block";
import { Dialog } from "../ui/dialog";
import { FormDialog } from "../ui/form_dialog";
import { problemAt } from "../ui/prose";

const lives = [
  { value: "1d", label: "In a day" },
  { value: "7d", label: "In a week" },
  { value: "30d", label: "In 30 days" },
  { value: "90d", label: "In 90 days" },
  { value: "365d", label: "In a year" },
  { value: "", label: "Never" },
];

/** Creates an API token, and shows it for the only time. */
export function TokenDialog({ user, onClose }: { user: string; onClose: () => void }) {
  const [name, setName] = useState("");
  const [life, setLife] = useState("90d");
  const [readOnly, setReadOnly] = useState(false);
  const change = useChange(
    () => api.POST("/api/v1/tokens", { body: { user, name, readOnly, expiresIn: life || null } }),
    { quiet: true },
  );

  const token = change.data?.token;
  if (token) {
    const settings = `export DROVER_URL=${shellWord(location.origin)}\nexport DROVER_TOKEN=${shellWord(token)}`;
    return (
      <Dialog title="Copy the new token" size="lg" onClose={onClose}>
        <Stack gap="sm">
          <Text c="dimmed">It is not shown again. Whoever has it can act as {user}.</Text>
          <CodeBlock label="token" text={token} />
          <Text c="dimmed">For the command line:</Text>
          <CodeBlock label="settings" text={settings} />
          <Group justify="flex-end" mt="xs">
            <Button onClick={onClose}>Done</Button>
          </Group>
        </Stack>
      </Dialog>
    );
  }
  return (
    <FormDialog
      title="New API token"
      action="Create token"
      change={change}
      fields={["name", "expiresIn"]}
      onSubmit={() => change.mutate()}
      onClose={onClose}
    >
      <TextInput
        data-autofocus
        label="Name"
        description="What it is for, so that you know which to revoke."
        value={name}
        error={problemAt(change.error, "name")}
        onChange={(event) => setName(event.currentTarget.value)}
      />
      <NativeSelect
        label="Expires"
        data={lives}
        value={life}
        error={problemAt(change.error, "expiresIn")}
        onChange={(event) => setLife(event.currentTarget.value)}
      />
      <Checkbox
        label="Read-only"
        description="It can look, but not submit, change or open a terminal."
        checked={readOnly}
        onChange={(event) => setReadOnly(event.currentTarget.checked)}
      />
    </FormDialog>
  );
}
