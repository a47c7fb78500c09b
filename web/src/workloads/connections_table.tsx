import { Button, Group } from "@mantine/core";
import { ExternalLink } from "lucide-react";
import { useCaller } from "../api/caller";
import type { Schema, Workload } from "../api/types";
import { CopyButton } from "../ui/copy_button";
import { DataTable } from "../ui/data_table";
import { connectLink, isReachable, mayOpen } from "./connect_button";

function accessOf(owner: string, sharing: Schema<"Connection">): string {
  if (sharing.public) return "Anybody with the address";
  const projects = sharing.projects.map((name) => `project ${name}`);
  return [owner, ...sharing.users, ...projects].join(", ");
}

export function ConnectionsTable({ workload }: { workload: Workload }) {
  const caller = useCaller();
  const last = workload.connections.at(-1);
  return (
    <DataTable
      label="Connections"
      rows={workload.connections}
      rowKey={({ name }) => name}
      columns={[
        { title: "Name", cell: ({ name }) => name },
        {
          title: "Type",
          cell: (each) => (workload.serving && each === last ? "Serving port" : "Web app"),
        },
        { title: "Access", cell: (each) => accessOf(workload.user, each) },
        { title: "Port", align: "right", cell: ({ port }) => port },
        {
          title: "Address",
          cell: ({ name, url }) =>
            url ? (
              <Group gap={4} wrap="nowrap">
                <code style={{ fontSize: "0.75rem" }}>{url}</code>
                <CopyButton text={url} label={`address of ${name}`} />
              </Group>
            ) : null,
        },
        {
          title: "Connect",
          hideTitle: true,
          align: "right",
          cell: (each) =>
            isReachable(workload) &&
            mayOpen(caller, workload, each) && (
              <Button
                variant="default"
                h={26}
                leftSection={<ExternalLink size={14} />}
                aria-label={`Connect to ${each.name}`}
                {...connectLink(workload, each)}
              >
                Connect
              </Button>
            ),
        },
      ]}
    />
  );
}
