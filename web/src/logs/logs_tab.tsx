import { Button } from "@mantine/core";
import { ScrollText } from "lucide-react";
import { useMemo, type ReactNode } from "react";
import { api } from "../api/client";
import { sentence } from "../api/errors";
import { download, targetOf } from "../api/passes";
import { useRead } from "../api/queries";
import { workloadKey, type Pod, type Workload } from "../api/types";
import type { TabProps } from "../details/tab_props";
import { useUrlState } from "../shell/url_state";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Prose } from "../ui/prose";
import { Choice, ChoiceBar, ContainerChoice, containerOf, partsOf, podOptions } from "./choice_bar";
import { MergedSource } from "./merged_source";
import { hasEnded, OwnersOnly } from "./owners_only";
import { OneRun } from "./run_choice";
import { logSource } from "./text_source";
import { TextViewer } from "./text_viewer";

const allPods = "all";

export function LogsTab({ workload, pods }: TabProps) {
  return (
    <OwnersOnly workload={workload} deed="read its logs">
      <OneRun workload={workload} pods={pods}>
        {(run, choice) => <RunLog workload={run} pods={pods} runChoice={choice} />}
      </OneRun>
    </OwnersOnly>
  );
}

function attemptOptions(latest: number) {
  return Array.from({ length: latest }, (_, back) => ({
    value: String(latest - back),
    label: `${latest - back}${[" (current)", " (previous)"][back] ?? ""}`,
  }));
}

function RunLog({ workload, pods: names, runChoice }: TabProps & { runChoice: ReactNode }) {
  const url = useUrlState();
  const id = workloadKey(workload);
  const asked = partsOf(url.get("pod"));
  const neverBegan = hasEnded(workload.phase) && workload.pods.length === 0;
  const usual = Math.max(1, workload.attempt - Number(neverBegan));
  const attempt = Math.min(
    Number(url.get("attempt")) || (asked?.attempt ?? usual),
    workload.attempt,
  );
  const isCurrent = attempt === workload.attempt;

  const params = { path: { id }, query: { limit: 10_000 } };
  const history = useRead(
    ["log-pods", id, workload.attempt],
    (signal) => api.GET("/api/v1/workloads/{id}/pods", { params, signal }),
    { enabled: !isCurrent },
  );
  const known = isCurrent ? workload.pods : (history.data?.pods ?? []);
  const crew = known.filter((pod) => pod.attempt === attempt);
  const ranks = names?.map((name) => partsOf(name)?.rank);
  const pods = crew.filter(({ rank }) => ranks?.includes(rank) ?? true);
  const mayMerge = pods.length > 1 && pods.length === crew.length;
  const pod = pods.find(({ rank }) => rank === asked?.rank) ?? (mayMerge ? undefined : pods[0]);
  const shown = pod ? [pod] : pods;
  const container = containerOf(shown, url.get("container"));

  const choose = (changes: Record<string, string | undefined>) =>
    url.set({ run: workload.index?.toString(), ...changes }, { replace: true });
  const chooseAttempt = (chosen: number) => choose({ attempt: String(chosen) });
  const empty = (
    <NoLog
      workload={workload}
      attempt={attempt}
      hasPods={pods.length > 0}
      onChoose={chooseAttempt}
    />
  );

  return (
    <>
      <ChoiceBar>
        {runChoice}
        {pods.length > 0 && (
          <Choice
            label="Pod"
            data={[
              ...(mayMerge ? [{ value: allPods, label: "All pods" }] : []),
              ...podOptions(pods),
            ]}
            value={pod?.name ?? allPods}
            onChange={(name) => choose({ pod: name === allPods ? undefined : name })}
          />
        )}
        <ContainerChoice
          pods={shown}
          value={container}
          onChange={(name) => choose({ container: name })}
        />
        <Choice
          label="Attempt"
          data={attemptOptions(workload.attempt)}
          value={String(attempt)}
          onChange={(chosen) => chooseAttempt(Number(chosen))}
        />
      </ChoiceBar>
      {pods.length > 0 ? (
        <Log {...{ workload, attempt, pod, container, empty }} podCount={crew.length} />
      ) : isCurrent ? (
        empty
      ) : (
        <Loaded query={history}>{() => empty}</Loaded>
      )}
    </>
  );
}

interface LogProps {
  workload: Workload;
  attempt: number;
  /** None for all of them, merged. */
  pod?: Pod;
  podCount: number;
  container?: string;
  empty: ReactNode;
}

function Log({ workload, attempt, pod: chosen, podCount, container, empty }: LogProps) {
  const id = workloadKey(workload);
  const pod = chosen?.name;
  const source = useMemo(
    () =>
      pod
        ? logSource(id, { attempt, pod, container })
        : new MergedSource(id, { attempt, container }, podCount),
    [id, attempt, pod, container, podCount],
  );
  const save = () => {
    const moment = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
    download(
      targetOf(`/api/v1/workloads/${id}/logs`, { attempt, pod, container, merge: !pod }),
      `${workload.name.slice(0, 64)}_${pod ?? allPods}_${container ?? "main"}_${moment}.log`,
    );
  };
  return (
    <TextViewer
      noun="log"
      source={source}
      opensAt="end"
      isLive={attempt === workload.attempt && !hasEnded(workload.phase)}
      onDownload={save}
      empty={empty}
    />
  );
}

interface NoLogProps {
  workload: Workload;
  attempt: number;
  hasPods: boolean;
  onChoose: (attempt: number) => void;
}

function NoLog({ workload, attempt, hasPods, onChoose }: NoLogProps) {
  const { phase, reason, message } = workload;
  const isCurrent = attempt === workload.attempt;
  const why = isCurrent && <Prose text={sentence(message)} />;
  const action = attempt > 1 && (
    <Button variant="default" onClick={() => onChoose(attempt - 1)}>
      Show the previous attempt
    </Button>
  );
  if (!isCurrent || (hasEnded(phase) && reason !== "Held") || phase === "Debugging") {
    return (
      <Empty icon={ScrollText} title="No output" action={action}>
        {hasPods ? "It ended without writing anything." : "This attempt never started."} {why}
      </Empty>
    );
  }
  const hasStarted = ["Running", "Degraded", "Stopping"].includes(phase);
  return (
    <Empty
      icon={ScrollText}
      title="No output yet"
      action={action}
      command={`drover logs -f ${workloadKey(workload)}`}
    >
      {hasStarted ? (
        "It is running, and what it writes will appear here."
      ) : (
        <>It has not started. {why}</>
      )}
    </Empty>
  );
}
