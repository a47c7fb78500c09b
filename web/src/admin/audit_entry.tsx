import { Button, Group, Stack } from "@mantine/core";
import type { Schema } from "../api/types";
import { formatTime } from "../format/time";
import type { Search } from "../shell/url_state";
import { CodeBlock } from "../ui/code_block";
import { Dialog } from "../ui/dialog";
import { Facts } from "../ui/figures";
import { Status } from "../ui/status";

export type Entry = Schema<"AuditEntry">;

export const outcomes = {
  done: { title: "Done", tone: "plain" },
  refused: { title: "Refused", tone: "wait" },
  failed: { title: "Failed", tone: "bad" },
} as const;

const ways: Record<Entry["knownBy"], string> = {
  none: "No session or token",
  socket: "Their Unix account, on the socket",
  session: "Session",
  token: "Token",
  server: "The server itself",
};

export function Outcome({ entry }: { entry: Entry }) {
  const { title, tone } = outcomes[entry.outcome];
  return <Status tone={tone}>{title}</Status>;
}

interface Props {
  entry: Entry;
  onFilter: (filter: Search) => void;
  onClose: () => void;
}

export function EntryDialog({ entry, onFilter, onClose }: Props) {
  const like = (name: "user" | "action" | "object") =>
    entry[name] && (
      <Button variant="default" onClick={() => onFilter({ [name]: entry[name] ?? undefined })}>
        Only this {name}
      </Button>
    );
  return (
    <Dialog title={`Entry ${entry.id}`} size="lg" onClose={onClose}>
      <Stack gap="md">
        <Facts
          items={[
            ["Time", formatTime(entry.at)],
            ["User", entry.user ?? (entry.knownBy !== "server" && "A stranger")],
            ["Known by", `${ways[entry.knownBy]} ${entry.token ?? ""}`],
            ["Source", entry.source],
            ["Action", entry.action],
            ["Object", entry.object],
            ["Project", entry.project],
            ["Outcome", <Outcome entry={entry} />],
            ["Error", entry.error],
          ]}
        />
        {entry.summary && <CodeBlock label="summary" text={entry.summary} />}
        <Group gap="xs">
          {like("user")}
          {like("action")}
          {like("object")}
        </Group>
      </Stack>
    </Dialog>
  );
}
