import { Tabs, Text } from "@mantine/core";
import type { Spec } from "../api/types";
import { CodeBlock } from "../ui/code_block";
import { commandOf } from "./spec_command";
import { yamlOf } from "./spec_yaml";

const longestInline = 20_000;
const firstKeys = ["name", "type", "project", "software", "image", "command", "resources"];

/** In a reader's order, and with large files by their paths, which are put in `paths`. */
function abridged(spec: Spec, paths: string[]): Spec {
  const isLarge = (file: { path?: string }) => {
    if (!file.path || JSON.stringify(file).length <= longestInline) return false;
    paths.push(file.path);
    return true;
  };
  const { sweep } = spec;
  const table = sweep?.table ?? undefined;
  return {
    ...Object.fromEntries(firstKeys.map((key) => [key, undefined])),
    ...spec,
    origin: undefined,
    sweep: sweep && {
      ...sweep,
      table: typeof table === "object" && isLarge(table) ? table.path : table,
      templates: sweep.templates?.map((file) =>
        typeof file === "object" && isLarge(file) ? { ...file, content: undefined } : file,
      ),
    },
  };
}

interface Props {
  spec: Spec;
  copy?: { id: string; patch: object };
}

/** The form's workload, as a file and as a command. */
export function Equivalents({ spec, copy }: Props) {
  const paths: string[] = [];
  const shown = abridged(spec, paths);
  const isDefaultType = shown.type === "batch" && !shown.software;
  const command = copy
    ? commandOf(`copy ${copy.id}`, copy.patch)
    : commandOf("submit", { ...shown, type: isDefaultType ? undefined : shown.type });
  return (
    <Tabs defaultValue="yaml">
      <Tabs.List mb="xs" aria-label="The same workload">
        <Tabs.Tab value="yaml">As YAML</Tabs.Tab>
        <Tabs.Tab value="command">As a command</Tabs.Tab>
      </Tabs.List>
      <Tabs.Panel value="yaml">
        <CodeBlock label="YAML" text={yamlOf(shown)} />
      </Tabs.Panel>
      <Tabs.Panel value="command">
        <CodeBlock label="command" text={command} />
      </Tabs.Panel>
      {paths.length > 0 && (
        <Text size="xs" c="dimmed" mt={6}>
          It needs {paths.join(", ")} in the same directory.
        </Text>
      )}
    </Tabs>
  );
}
