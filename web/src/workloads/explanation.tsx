import { Anchor, Stack } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { owns, useCaller } from "../api/caller";
import { sentence } from "../api/errors";
import type { Workload } from "../api/types";
import { formatTime } from "../format/time";
import { Facts } from "../ui/figures";
import { Prose } from "../ui/prose";
import { WhyPending } from "./why_pending";

/** Why a workload is in its phase. */
export function Explanation({ workload }: { workload: Workload }) {
  const { id, phase, message, reason, exitCode, attempt, finishedAt, debugUntil } = workload;
  const hasLogs = owns(useCaller(), workload) && workload.startedAt && !workload.deletedAt;
  if (phase === "Pending") return <WhyPending workload={workload} />;
  const link = (tab: string, title: string) => (
    <Anchor
      mr="md"
      renderRoot={(props) => <Link {...props} to={`/workloads/${id}`} search={{ tab }} />}
    >
      {title}
    </Anchor>
  );
  return (
    <Stack gap="sm" style={{ overflowWrap: "anywhere" }}>
      {message && (
        <div>
          <Prose text={sentence(message)} />
        </div>
      )}
      <Facts
        items={[
          ["Reason", reason],
          ["Exit code", exitCode],
          ["Attempt", attempt],
          ["Ended", finishedAt && formatTime(finishedAt)],
          ["Kept until", debugUntil && formatTime(debugUntil)],
        ]}
      />
      <div>
        {link("events", "Event history")}
        {hasLogs && link("logs", "Logs")}
      </div>
    </Stack>
  );
}
