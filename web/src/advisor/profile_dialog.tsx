import { NativeSelect } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useCaller } from "../api/caller";
import { api, dataOf } from "../api/client";
import { sentence } from "../api/errors";
import { useIdempotencyKey } from "../api/idempotency";
import { useChange, useRead } from "../api/queries";
import { usePools } from "../api/reads";
import { useTrial } from "../api/trial";
import type { Schema } from "../api/types";
import { counted, formatMoney, millionthsOf } from "../format/quantities";
import { commandText } from "../format/shell";
import { ProjectField } from "../submit/project_field";
import { fieldsOf } from "../ui/binding";
import {
  ChoiceField,
  ChoicesField,
  CodeField,
  FieldRow,
  NumberField,
  NumbersField,
  reveal,
  TextField,
  unsendable,
} from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";
import { notifyFailure } from "../ui/notify";
import { Prose } from "../ui/prose";
import { Callout } from "../ui/status";
import { pointName } from "./profile_figures";

type Request = Schema<"ProfileRequest">;
type Axis = NonNullable<Schema<"Profile">["varies"]>;

const axes = [
  ["gpus", "GPUs"],
  ["cpus", "CPUs"],
  ["nodes", "Nodes"],
] as const;

const shown = [
  "name",
  "project",
  "command",
  "image",
  "timeLimit",
  "pools",
  "gpus",
  "cpus",
  "nodes",
  "repeats",
];

/** Takes all of an earlier workload's spec, its inputs too. */
function BeginWith({ onSpec }: { onSpec: (spec: Request["spec"]) => void }) {
  const query = { filterBy: `user==${useCaller().name},type==batch|training`, limit: 50 };
  const recent = useRead(["workloads", query], (signal) =>
    api.GET("/api/v1/workloads", { params: { query }, signal }),
  );
  const single =
    recent.data?.workloads.filter(
      ({ array, external, spec }) => !array && !external && !spec.labels?.profile,
    ) ?? [];
  const read = useMutation({
    mutationFn: (id: string) =>
      dataOf(api.GET("/api/v1/workloads/{id}/copy", { params: { path: { id } } })),
    onSuccess: (spec, id) =>
      onSpec({ ...spec, name: single.find((each) => String(each.id) === id)?.name }),
    onError: (error) => notifyFailure(error),
  });
  if (single.length === 0) return null;
  return (
    <NativeSelect
      label="Begin with"
      data={[
        { value: "", label: "Nothing" },
        ...single.map(({ id, name }) => ({ value: String(id), label: `${name} (${id})` })),
      ]}
      onChange={({ currentTarget: { value } }) => (value ? read.mutate(value) : onSpec({}))}
    />
  );
}

function Plan({ plan }: { plan: Schema<"Profile"> }) {
  const { points, repeats, maxCost } = plan;
  const refused = points.filter(({ refusal }) => refusal !== null);
  const cost =
    maxCost === null
      ? "with no bound on their cost until you give a time limit"
      : millionthsOf(maxCost) === 0n
        ? "at no charge"
        : `for at most ${formatMoney(maxCost)} credits`;
  return (
    <Callout tone={refused.length > 0 ? "wait" : "plain"}>
      {counted((points.length - refused.length) * repeats, "run")}, {cost}.
      {refused.map((point) => (
        <div key={pointName(plan, point)}>
          Not {pointName(plan, point)}: <Prose text={sentence(point.refusal ?? "")} />
        </div>
      ))}
    </Callout>
  );
}

export function ProfileDialog({
  onClose,
  onStarted,
}: {
  onClose: () => void;
  onStarted: (id: number | null) => void;
}) {
  const pools = usePools().data?.pools ?? [];
  const [spec, setSpec] = useState<NonNullable<Request["spec"]>>({});
  const [plan, setPlan] = useState<Request>({ gpus: [1, 2, 4] });
  const [axis, setAxis] = useState<Axis>("gpus");
  const body = { ...plan, spec };
  const hasProgram = Boolean(spec.command ?? spec.script ?? spec.image);
  const trial = useTrial("profile", hasProgram ? body : null, (given, signal) =>
    dataOf(api.POST("/api/v1/profiles/dry-run", { body: given, signal })),
  );
  const headers = useIdempotencyKey();
  const change = useChange(
    (given: Request) => api.POST("/api/v1/profiles", { body: given, headers }),
    {
      quiet: true,
      onDone: ({ id }) => {
        onStarted(id);
        onClose();
      },
    },
  );
  const error = JSON.stringify(change.variables) === JSON.stringify(body) ? change.error : null;
  const refusal = error ?? trial.refusal ?? null;
  const [own, field] = [fieldsOf(spec, setSpec, refusal), fieldsOf(plan, setPlan, refusal)];
  const vary = (next: Axis = "gpus") => {
    setPlan({ ...plan, [axis]: undefined, [next]: plan[axis] });
    setAxis(next);
  };
  return (
    <FormDialog
      title="New profile"
      action="Start"
      size="lg"
      change={{ isPending: change.isPending, error: refusal }}
      fields={shown}
      onSubmit={() =>
        reveal(document.querySelector("[role=dialog]"), unsendable) || change.mutate(body)
      }
      onClose={onClose}
    >
      <FieldRow>
        <TextField
          bind={own("name")}
          label="Name"
          description="Profiles of one name add up"
          data-autofocus
        />
        <ProjectField bind={own("project")} placeholder="The default" />
        <BeginWith onSpec={(given = {}) => setSpec(given)} />
      </FieldRow>
      {spec.script ? (
        <CodeField bind={own("script")} label="Script" />
      ) : (
        <CodeField
          bind={{ ...own("command"), value: commandText(spec.command) }}
          label="Command"
          description="It must do the same work at every size."
        />
      )}
      <FieldRow>
        <TextField bind={own("image")} label="Image" code placeholder="None: it runs on the host" />
        <ChoicesField
          bind={field("pools")}
          label="Pools"
          placeholder="All of its queue's"
          choices={pools.map(({ name }) => name)}
        />
      </FieldRow>
      <FieldRow>
        <ChoiceField
          bind={{ value: axis, field: "varies", refusal: null, set: vary }}
          label="Vary"
          choices={axes}
        />
        <NumbersField bind={field(axis)} label="Sizes" placeholder="One size" />
      </FieldRow>
      <FieldRow>
        <NumberField bind={field("repeats")} label="Runs of each point" placeholder="1" />
        <TextField bind={own("timeLimit")} label="Time limit of a run" placeholder="Such as 20m" />
      </FieldRow>
      {trial.result && !error && <Plan plan={trial.result} />}
    </FormDialog>
  );
}
