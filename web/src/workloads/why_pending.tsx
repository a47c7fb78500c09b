import { Loader, Stack, Text } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { controls, useCaller } from "../api/caller";
import { api } from "../api/client";
import { explain, sentence } from "../api/errors";
import { useRead } from "../api/queries";
import { workloadKey, type Schema, type Workload } from "../api/types";
import { counted } from "../format/quantities";
import { formatTime } from "../format/time";
import { CodeBlock } from "../ui/code_block";
import { Facts } from "../ui/figures";
import { Prose } from "../ui/prose";
import { Time } from "../ui/time";
import classes from "./why_pending.module.css";

const mostHolders = 5;

function Holders({ title, holders }: { title: string; holders: Schema<"HolderReport">[] }) {
  if (holders.length === 0) return null;
  return (
    <div>
      <div className={classes.heading}>{title}</div>
      <ul className={classes.holders} aria-label={title}>
        {holders.slice(0, mostHolders).map(({ id, name, user, runs, resources, endsBy }) => (
          <li key={id}>
            {id === null ? (
              <span>{counted(runs, "other run")}</span>
            ) : (
              <span>
                <Link to={`/workloads/${id}`}>{name}</Link> <span>{user}</span>
              </span>
            )}
            <span>
              {resources.gpus > 0 ? counted(resources.gpus, "GPU") : counted(resources.cpus, "CPU")}
            </span>
            <span>
              {endsBy ? (
                <>
                  ends <Time at={endsBy} />
                </>
              ) : (
                "no time limit"
              )}
            </span>
          </li>
        ))}
      </ul>
      {holders.length > mostHolders && (
        <Text c="dimmed">and {holders.length - mostHolders} more</Text>
      )}
    </div>
  );
}

function When({ at }: { at: string }) {
  return (
    <>
      <Time at={at} />{" "}
      <Text span c="dimmed">
        {formatTime(at)}
      </Text>
    </>
  );
}

/** What a pending workload waits for, until when, and what would start it sooner. */
export function WhyPending({ workload }: { workload: Workload }) {
  const id = workloadKey(workload);
  const mayUpdate = controls(useCaller(), workload);
  const { data: why, error } = useRead(
    ["why", id],
    (signal) => api.GET("/api/v1/workloads/{id}/why", { params: { path: { id } }, signal }),
    { live: 10_000 },
  );
  const { message, expectedStart } = why ?? workload;
  return (
    <Stack gap="sm" className={classes.why}>
      <div>
        <Prose text={sentence(message)} />
      </div>
      <Facts
        items={[
          ["Expected start", expectedStart ? <When at={expectedStart} /> : "Cannot be estimated"],
          ["Room reserved", why?.reservedStart && <When at={why.reservedStart} />],
          ["Queue", `${workload.queue}, at ${workload.priority.replace("-", " ")} priority`],
        ]}
      />
      {!why &&
        (error ? (
          <Text c="dimmed">
            <Prose text={explain(error)} />
          </Text>
        ) : (
          <Loader size="xs" />
        ))}
      <Holders title="Waiting behind" holders={why?.holders ?? []} />
      <Holders title="Preempting" holders={why?.preempts ?? []} />
      {why && why.suggestions.length > 0 && (
        <Stack gap={6}>
          <div className={classes.heading}>To start sooner</div>
          {why.suggestions.map(({ message: advice, flags }) => (
            <Stack key={flags} gap={4}>
              <div>
                <Prose text={sentence(advice)} />
              </div>
              {mayUpdate && (
                <CodeBlock label="command" text={`drover update ${workload.id} ${flags}`} />
              )}
            </Stack>
          ))}
        </Stack>
      )}
    </Stack>
  );
}
