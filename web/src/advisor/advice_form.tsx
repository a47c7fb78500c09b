import { Group } from "@mantine/core";
import { useProjects, useQueues } from "../api/reads";
import type { Schema } from "../api/types";
import { counted } from "../format/quantities";
import { errorOf, within, type Fields } from "../ui/binding";
import {
  CheckField,
  ChoiceField,
  FieldError,
  FieldRow,
  NumberField,
  TextField,
} from "../ui/fields";
import { Fold } from "../ui/fold";
import classes from "./advisor.module.css";
import { useHardware } from "./catalogue";
import { ConstraintFields, constraints } from "./constraint_fields";
import { objectives } from "./policy_words";
import { scoreTitles } from "./scores";

type Request = Schema<"AdviceRequest">;

function Weights({ field }: { field: Fields<Request> }) {
  const [weights, rates] = [within(field("weights"), {}), within(field("rates"), {})];
  const currency = field("currency").value ?? "USD";
  const sets = useHardware().data?.hardware ?? [];
  const others = new Set([
    "credits",
    ...sets.map((set) => set.currency),
    ...Object.keys(field("rates").value ?? {}),
  ]);
  const isSet = Boolean(field("weights").value ?? field("rates").value);
  return (
    <Fold title="Weights and currencies" startsOpen={isSet}>
      <FieldRow>
        {scoreTitles.map(([key, title]) => (
          <NumberField
            key={key}
            bind={weights(key)}
            label={`Weight of ${title.toLowerCase()}`}
            placeholder="1"
          />
        ))}
        <TextField bind={field("currency")} label="Currency" placeholder="USD" />
        {[...others]
          .filter((name) => name && (name !== currency || rates(name).value))
          .map((name) => (
            <NumberField
              key={name}
              bind={rates(name)}
              label={`1 ${name === "credits" ? "credit" : name} in ${currency}`}
              placeholder="Not compared"
            />
          ))}
      </FieldRow>
      <FieldError>{errorOf(field("weights")) ?? errorOf(field("rates"))}</FieldError>
    </Fold>
  );
}

export function AdviceForm({
  field,
  options,
}: {
  field: Fields<Request>;
  options: Schema<"HardwareOption">[];
}) {
  const job = within(field("job"), {});
  const projects = useProjects().data?.projects ?? [];
  const queues = useQueues().data?.queues ?? [];
  const filters = constraints.filter((key) => field(key).value != null).length;
  return (
    <div>
      <div className={classes.job} role="group" aria-label="The job">
        <NumberField bind={job("gpus")} label="GPUs" placeholder="0" />
        <TextField bind={job("gpuMemory")} label="GPU memory" placeholder="Any" />
        <NumberField bind={job("cpus")} label="CPUs" placeholder="Any" />
        <TextField bind={job("memory")} label="Memory" placeholder="Any" />
        <NumberField bind={job("nodes")} label="Nodes" placeholder="1" />
        <NumberField bind={job("runs")} label="Runs" placeholder="1" />
        <TextField bind={job("time")} label="Time of a run" placeholder="Such as 6h" />
        <TextField bind={job("timeOn")} label="Measured on" placeholder="Such as H100" />
        <ChoiceField
          bind={field("objective")}
          label="Rank by"
          placeholder="All scores"
          choices={objectives}
        />
      </div>
      <Group gap="8px 24px" mb="md">
        <CheckField bind={field("poolsOnly")} label="Only this site's pools" />
        <CheckField bind={field("cleanOnly")} label="Only clean regions" />
        <CheckField bind={field("paretoOnly")} label="Only the Pareto front" />
      </Group>
      <Fold
        title="Filters"
        summary={filters > 0 ? counted(filters, "filter") : ""}
        startsOpen={filters > 0}
      >
        <ConstraintFields
          field={field}
          currency={field("currency").value ?? "USD"}
          options={options}
        />
        <FieldRow>
          <ChoiceField
            bind={field("project")}
            label="Project whose profiles count"
            placeholder="The default"
            choices={projects.map(({ name }) => name)}
          />
          <ChoiceField
            bind={field("queue")}
            label="Queue whose pools and price count"
            placeholder="None"
            choices={queues.map(({ name }) => name)}
          />
        </FieldRow>
      </Fold>
      <Weights field={field} />
    </div>
  );
}
