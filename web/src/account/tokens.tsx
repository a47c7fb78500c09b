import { Button, Group, Text } from "@mantine/core";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { useCaller } from "../api/caller";
import { api } from "../api/client";
import { useChange, useRead } from "../api/queries";
import { setToken } from "../api/session";
import type { Schema } from "../api/types";
import { shellWord } from "../format/shell";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { FormDialog } from "../ui/form_dialog";
import { Loaded } from "../ui/loaded";
import { Section } from "../ui/page";
import { Tag } from "../ui/status";
import { Time } from "../ui/time";
import { TokenDialog } from "./token_dialog";

type Token = Schema<"TokenReport">;

const titleOf = ({ kind, name, id }: Token) =>
  name || `${kind === "session" ? "Session" : "Token"} ${id}`;

function RevokeDialog({ token, onClose }: { token: Token; onClose: () => void }) {
  const isInUse = token.id === useCaller().tokenId;
  const change = useChange(
    () => api.DELETE("/api/v1/tokens/{id}", { params: { path: { id: String(token.id) } } }),
    {
      quiet: true,
      done: `Revoked ${titleOf(token)}`,
      onDone: isInUse ? () => setToken(null) : onClose,
    },
  );
  return (
    <FormDialog
      title={`Revoke ${titleOf(token)}?`}
      action="Revoke"
      danger
      change={change}
      onSubmit={() => change.mutate()}
      onClose={onClose}
    >
      <Text>
        {isInUse
          ? "This browser uses it, so you will be signed out."
          : "Whatever uses it is refused from now on, and its terminals and logs are cut."}
      </Text>
    </FormDialog>
  );
}

/** A user's API tokens and sessions: the caller's own, or anybody's for an administrator. */
export function Tokens({ user }: { user: string }) {
  const caller = useCaller();
  const [isCreating, setCreating] = useState(false);
  const [doomed, setDoomed] = useState<Token>();
  const read = useRead(
    ["tokens", user],
    (signal) => api.GET("/api/v1/tokens", { params: { query: { user, limit: 10_000 } }, signal }),
    { live: 15_000 },
  );
  const command = `drover token create${user === caller.name ? "" : ` --user ${shellWord(user)}`}`;
  return (
    <Section
      title="Tokens and sessions"
      actions={
        !caller.readOnly && (
          <Button
            variant="default"
            leftSection={<Plus size={14} />}
            onClick={() => setCreating(true)}
          >
            New token
          </Button>
        )
      }
    >
      <Loaded query={read}>
        {({ tokens }) => (
          <DataTable
            label="Tokens and sessions"
            rows={[...tokens].reverse()}
            rowKey={({ id }) => id}
            empty={
              <Empty icon={KeyRound} title="No tokens or sessions" command={command}>
                An API token lets a script act as {user}.
              </Empty>
            }
            columns={[
              {
                title: "Name",
                sortBy: titleOf,
                cell: (token) => (
                  <Group gap="xs" wrap="nowrap">
                    {titleOf(token)}
                    {token.id === caller.tokenId && <Tag tone="good">This browser</Tag>}
                    {token.readOnly && <Tag>Read-only</Tag>}
                  </Group>
                ),
              },
              {
                title: "Kind",
                sortBy: ({ kind }) => kind,
                cell: ({ kind }) => (kind === "session" ? "Session" : "API token"),
              },
              {
                title: "Created",
                sortBy: ({ id }) => id,
                cell: ({ createdAt }) => <Time at={createdAt} />,
              },
              {
                title: "Expires",
                sortBy: ({ expiresAt }) => expiresAt ?? "never",
                cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : "Never"),
              },
              !caller.readOnly && {
                title: "Actions",
                hideTitle: true,
                align: "right",
                cell: (token) => (
                  <Button
                    variant="default"
                    size="compact-xs"
                    aria-label={`Revoke ${titleOf(token)}`}
                    onClick={() => setDoomed(token)}
                  >
                    Revoke
                  </Button>
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {isCreating && <TokenDialog user={user} onClose={() => setCreating(false)} />}
      {doomed && <RevokeDialog token={doomed} onClose={() => setDoomed(undefined)} />}
    </Section>
  );
}
