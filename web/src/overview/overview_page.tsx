import { Anchor } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { useCaller } from "../api/caller";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { usePools, useSummary } from "../api/reads";
import type { Phase, Schema } from "../api/types";
import { NewWorkloadMenu } from "../submit/new_workload_menu";
import { Loaded } from "../ui/loaded";
import { Page, Section } from "../ui/page";
import { roomOf } from "./capacity";
import { Figures } from "./figures";
import { FirstSteps } from "./first_steps";
import { mostRows, OccupantsTable } from "./occupants_table";
import classes from "./overview.module.css";
import { PoolsTable } from "./pools_table";
import { LargestTable, QueueTable } from "./workload_tables";

function All({ phase }: { phase: Phase }) {
  const search = { filter: `phase==${phase}` };
  return (
    <Anchor renderRoot={(props) => <Link {...props} to="/workloads" search={search} />}>
      All {phase.toLowerCase()}
    </Anchor>
  );
}

interface Props {
  summary: Schema<"SummaryReport">;
  pools: Schema<"PoolReport">[];
  top: Schema<"TopEntry">[];
}

function Overview({ summary, pools, top }: Props) {
  const isPartial = !useCaller().administrator;
  const room = roomOf(pools);
  const hasGpus = room.capacity.gpus > 0;
  const resource = hasGpus ? "gpus" : "cpus";
  const occupants = (of: "project" | "user", rows: Schema<"NamedOccupancy">[]) => (
    <Section
      title={`By ${of}`}
      note={rows.length > mostRows && `The first ${mostRows} of ${rows.length}`}
    >
      <OccupantsTable of={of} rows={rows} resource={resource} capacity={room.capacity[resource]} />
    </Section>
  );
  const isNew = summary.workloads === 0;
  return (
    <>
      {isNew ? (
        <FirstSteps />
      ) : (
        <Figures summary={summary} room={room} top={top} isPartial={isPartial} />
      )}
      <Section title="Pools">
        <PoolsTable pools={pools} />
      </Section>
      {!isNew && (
        <>
          <Section title="Queue" note="Longest wait first" actions={<All phase="Pending" />}>
            <QueueTable hasGpus={hasGpus} />
          </Section>
          <div className={classes.pair}>
            {occupants("project", summary.projects)}
            {occupants("user", summary.users)}
          </div>
          <Section title="Running" note="Largest first" actions={<All phase="Running" />}>
            <LargestTable top={top} hasGpus={hasGpus} />
          </Section>
        </>
      )}
    </>
  );
}

export function OverviewPage() {
  const summaryRead = useSummary();
  const poolsRead = usePools(true);
  const topRead = useRead(
    // It is the costlier read, so it is made less often, but at once when runs start or end.
    ["top", summaryRead.data?.runningRuns],
    (signal) => api.GET("/api/v1/top", { params: { query: { limit: 10_000 } }, signal }),
    { live: 5000, keepPrevious: true, enabled: summaryRead.isSuccess },
  );
  const note = !useCaller().administrator && "Your work, and your projects'";
  return (
    <Page title="Overview" note={note} actions={<NewWorkloadMenu />}>
      <Loaded query={summaryRead}>
        {(summary) => (
          <Loaded query={poolsRead}>
            {({ pools }) => (
              <Loaded query={topRead}>
                {({ workloads }) => <Overview summary={summary} pools={pools} top={workloads} />}
              </Loaded>
            )}
          </Loaded>
        )}
      </Loaded>
    </Page>
  );
}
