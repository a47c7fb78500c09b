import { Layers } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { useWorkload } from "../api/reads";
import type { Workload } from "../api/types";
import type { TabProps } from "../details/tab_props";
import { useUrlState } from "../shell/url_state";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Choice, ChoiceBar, partsOf } from "./choice_bar";

export function hasRuns(workload: Workload): boolean {
  return workload.index === null && workload.runs !== null;
}

function useRuns(workload: Workload) {
  const id = String(workload.id);
  const params = { path: { id }, query: { limit: 200 } };
  return useRead(
    ["run-choices", id, workload.runs?.total],
    (signal) => api.GET("/api/v1/workloads/{id}/runs", { params, signal }),
    { keepPrevious: true },
  );
}

interface ChoiceProps {
  workload: Workload;
  value: string;
  onChange: (index: string) => void;
  /** An option that comes before the runs. */
  other?: { value: string; label: string };
}

/** It lists the first runs and those that have pods. The index of any other can be typed. */
export function RunChoice({ workload, value, onChange, other }: ChoiceProps) {
  const listed = useRuns(workload).data;
  const [typed, setTyped] = useState("");
  const known = [...(listed?.runs ?? []), ...workload.pods].map(({ index }) => String(index));
  const isPartial = listed !== undefined && listed.total > listed.runs.length;
  const indexes = [...new Set([...known, value, isPartial ? typed : ""])]
    .filter((index) => /^\d+$/.test(index))
    .sort((one, another) => Number(one) - Number(another));
  return (
    <Choice
      label={workload.type === "inference" ? "Replica" : "Run"}
      searchable
      nothingFoundMessage="No such index"
      data={other ? [other, ...indexes] : indexes}
      value={value}
      onFocus={(event) => event.currentTarget.select()}
      onSearchChange={setTyped}
      onChange={onChange}
    />
  );
}

interface Props extends TabProps {
  /** `choice` is the menu of runs, if there are several. */
  children: (run: Workload, choice: ReactNode) => ReactNode;
}

/** Narrows an array, a sweep or a service to one run, which the URL names by `pod` or `run`. */
export function OneRun(props: Props) {
  const { workload, children } = props;
  return hasRuns(workload) ? <AmongRuns key={workload.id} {...props} /> : children(workload, null);
}

function AmongRuns({ workload, pods, children }: Props) {
  const url = useUrlState();
  const runs = useRuns(workload);
  // Remembered, so that the reader is not moved on when that run ends.
  const [firstLive] = useState(workload.pods[0]?.index);
  const allowed = pods?.map((name) => partsOf(name)?.index);
  const asked = partsOf(url.get("pod"))?.index ?? url.get("run");
  const index =
    allowed?.length && !allowed.includes(asked)
      ? allowed[0]
      : (asked ?? (firstLive ?? runs.data?.runs[0]?.index)?.toString());
  if (index === undefined) {
    return (
      <Loaded query={runs}>
        {() => (
          <Empty icon={Layers} title="Nothing runs just now">
            {workload.message}
          </Empty>
        )}
      </Loaded>
    );
  }
  const choice = new Set(allowed).size !== 1 && (
    <RunChoice
      workload={workload}
      value={index}
      onChange={(run) => url.set({ run, pod: undefined, attempt: undefined }, { replace: true })}
    />
  );
  return <Run id={`${workload.id}_${index}`} choice={choice} show={children} />;
}

function Run({ id, choice, show }: { id: string; choice: ReactNode; show: Props["children"] }) {
  const run = useWorkload(id);
  return (
    <>
      {!run.data && <ChoiceBar>{choice}</ChoiceBar>}
      <Loaded query={run}>{(report) => show(report, choice)}</Loaded>
    </>
  );
}
