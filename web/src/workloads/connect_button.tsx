import { Button, Menu } from "@mantine/core";
import { ChevronDown, ExternalLink } from "lucide-react";
import { owns, useCaller, type Caller } from "../api/caller";
import type { Schema, Workload } from "../api/types";

type Connection = Schema<"Connection">;

export function mayOpen(caller: Caller, workload: Workload, connection: Connection): boolean {
  const isShared =
    connection.public ||
    connection.users.includes(caller.name) ||
    connection.projects.some((project) => caller.projects.includes(project));
  return !workload.deletedAt && !caller.readOnly && (isShared || owns(caller, workload));
}

/** Whether its applications are up, or on their way. */
export function isReachable({ phase }: Workload): boolean {
  return !["Stopping", "Stopped", "Completed", "Failed", "Deleting"].includes(phase);
}

/**
 * A plain link, which no pop-up blocker minds. The page that it opens waits for the application,
 * and then goes there with a ticket.
 */
export function connectLink({ id }: Workload, { name }: Connection) {
  const href = `/workloads/${id}/connect?to=${encodeURIComponent(name)}`;
  return { component: "a", href, target: "_blank", rel: "noopener noreferrer" } as const;
}

/** Opens its only connection, or offers them all. Nothing, if the caller may open none. */
export function ConnectButton({ workload }: { workload: Workload }) {
  const caller = useCaller();
  const offered = workload.connections.filter((each) => mayOpen(caller, workload, each));
  const [first] = offered;
  if (!first) return null;
  const look = { variant: "default", leftSection: <ExternalLink size={14} />, children: "Connect" };
  if (!isReachable(workload)) return <Button {...look} disabled />;
  if (offered.length === 1) return <Button {...look} {...connectLink(workload, first)} />;
  return (
    <Menu position="bottom-start">
      <Menu.Target>
        <Button {...look} rightSection={<ChevronDown size={14} />} />
      </Menu.Target>
      <Menu.Dropdown miw={160}>
        {offered.map((connection) => (
          <Menu.Item key={connection.name} {...connectLink(workload, connection)}>
            {connection.name}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
