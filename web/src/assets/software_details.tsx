import { Stack } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { maySubmit, useCaller } from "../api/caller";
import { useSecrets } from "../api/reads";
import { shellLine } from "../format/shell";
import { CodeBlock } from "../ui/code_block";
import { DataTable } from "../ui/data_table";
import { Dialog } from "../ui/dialog";
import { Facts } from "../ui/figures";
import { Prose } from "../ui/prose";
import { Status, Tag } from "../ui/status";
import type { Software } from "./software_tile";

export function SoftwareDetails({ entry, onClose }: { entry: Software; onClose: () => void }) {
  const { name = "", versions = [], credentials = [] } = entry;
  const mayUse = maySubmit(useCaller());
  const secrets = useSecrets().data?.secrets;
  const licences = Object.entries(entry.resources?.licenses ?? {});
  const standingOf = (secret?: string, optional?: boolean) =>
    secrets?.some((each) => each.name === secret) ? (
      <Status tone="good">Set</Status>
    ) : (
      secrets && (
        <Status tone={optional ? "plain" : "wait"}>{optional ? "Optional" : "Not set"}</Status>
      )
    );
  return (
    <Dialog title={entry.title ?? name} size="lg" onClose={onClose}>
      <Stack>
        {entry.description && (
          <div>
            <Prose text={entry.description} />
          </div>
        )}
        <Facts
          items={[
            ["Type", entry.type ?? "batch"],
            ["Image", entry.image && <code>{entry.image}</code>],
            ["Connections", entry.connections?.map((connection) => connection.name).join(", ")],
            ["Licences", licences.map(([licence, count]) => `${count} of ${licence}`).join(", ")],
          ]}
        />
        {versions.length > 0 && (
          <DataTable
            label="Versions"
            rows={versions}
            rowKey={(version) => version.name ?? ""}
            columns={[
              {
                title: "Version",
                cell: (version) => (
                  <>
                    {mayUse ? (
                      <Link to="/workloads/new" search={{ software: `${name}:${version.name}` }}>
                        {version.name}
                      </Link>
                    ) : (
                      version.name
                    )}{" "}
                    {version === versions[0] && <Tag>Default</Tag>}
                  </>
                ),
              },
              { title: "Image", wrap: true, cell: ({ image }) => image && <code>{image}</code> },
            ]}
          />
        )}
        {credentials.length > 0 && (
          <DataTable
            label="Keys"
            rows={credentials}
            rowKey={({ variable }) => variable ?? ""}
            columns={[
              { title: "Key", cell: ({ title, variable }) => title ?? variable },
              { title: "Secret", cell: ({ secret }) => <code>{secret}</code> },
              { title: "State", cell: ({ secret, optional }) => standingOf(secret, optional) },
            ]}
          />
        )}
        <CodeBlock label="command" text={shellLine(["drover", "submit", "--software", name])} />
      </Stack>
    </Dialog>
  );
}
