import { Button, Stack } from "@mantine/core";
import { administersServer, useCaller } from "../api/caller";
import { api } from "../api/client";
import { explain, sentence } from "../api/errors";
import { useChange, useRead } from "../api/queries";
import { formatNumber } from "../format/quantities";
import { formatTime } from "../format/time";
import { Facts } from "../ui/figures";
import { Loaded } from "../ui/loaded";
import { Page, Section } from "../ui/page";
import { Callout, Status } from "../ui/status";
import { ForAdministrators } from "./for_administrators";

function ServerContent() {
  const caller = useCaller();
  const status = useRead(["status"], (signal) => api.GET("/api/v1/status", { signal }), {
    live: 5000,
  });
  const reload = useChange(() => api.POST("/api/v1/reload"), {
    done: "Reloaded the configuration",
    quiet: true,
  });
  return (
    <Page
      title="Server"
      actions={
        administersServer(caller) && (
          <Button variant="default" loading={reload.isPending} onClick={() => reload.mutate()}>
            Reload configuration
          </Button>
        )
      }
    >
      {reload.error && <Callout tone="bad">{explain(reload.error)}</Callout>}
      <Loaded query={status}>
        {(server) => (
          <>
            <Facts
              items={[
                ["Version", server.version],
                ["Address", server.url],
                ["Host", server.host],
                ["Process", server.pid],
                ["Started", formatTime(server.startedAt)],
                [
                  "Runs",
                  `${formatNumber(server.running)} running, ${formatNumber(server.pending)} pending`,
                ],
                ["Home", <code>{server.home}</code>],
                ["Configuration", <code>{server.config}</code>],
              ]}
            />
            <Section title="Warnings">
              <Stack gap="xs">
                {server.warnings.length === 0 && <Status tone="good">None</Status>}
                {server.warnings.map((warning) => (
                  <Callout key={warning} tone="wait">
                    {sentence(warning)}
                  </Callout>
                ))}
              </Stack>
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function ServerPage() {
  return (
    <ForAdministrators title="Server">
      <ServerContent />
    </ForAdministrators>
  );
}
