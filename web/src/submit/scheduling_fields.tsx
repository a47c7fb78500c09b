import { useQueues } from "../api/reads";
import type { Schema, Spec } from "../api/types";
import type { Fields } from "../ui/binding";
import { CheckField, ChoiceField, FieldRow, TextField } from "../ui/fields";
import type { FormKind } from "./kinds";

const priorities = [
  "very-high",
  "high",
  "medium-high",
  "medium",
  "medium-low",
  "low",
  "very-low",
] as const;

function termsOf({ maxTime, window, priceFactor }: Schema<"QueueReport">): string {
  return [
    maxTime && `Up to ${maxTime}`,
    window && `Open ${window}`,
    priceFactor !== "1" && `${priceFactor} × the price`,
  ]
    .filter(Boolean)
    .join(" · ");
}

export function SchedulingFields({ field, kind }: { field: Fields<Spec>; kind: FormKind }) {
  const queues = useQueues().data?.queues ?? [];
  const [queue, preemptible] = [field("queue"), field("preemptible")];
  const chosen = queues.find(({ name }) => name === queue.value);
  return (
    <>
      <FieldRow>
        <ChoiceField
          bind={queue}
          label="Queue"
          placeholder="The default"
          choices={queues.map(({ name }) => name)}
          description={chosen && termsOf(chosen)}
        />
        <ChoiceField
          bind={field("priority")}
          label="Priority"
          placeholder="The default"
          choices={priorities}
        />
        <ChoiceField
          label="Preemption"
          placeholder="The default"
          choices={[
            ["true", "Allowed; may borrow quota"],
            ["false", "Never"],
          ]}
          bind={{
            ...preemptible,
            value: preemptible.value?.toString(),
            set: (text) => preemptible.set(text ? text === "true" : undefined),
          }}
        />
      </FieldRow>
      <FieldRow>
        {(kind === "batch" || kind === "training") && (
          <TextField
            bind={field("array")}
            label="Array"
            placeholder="One run"
            description="1-100%10 is 100 runs, 10 at once"
          />
        )}
        <TextField
          bind={field("idleTimeout")}
          label="Stop when idle for"
          placeholder="The default"
          description="Such as 2h"
        />
      </FieldRow>
      <CheckField bind={field("hold")} label="Create it stopped, to be run later" />
    </>
  );
}
