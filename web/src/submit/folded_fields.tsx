import { Link } from "@tanstack/react-router";
import { useDataSources, useProjects } from "../api/reads";
import type { Spec } from "../api/types";
import { counted } from "../format/quantities";
import { within, type Fields } from "../ui/binding";
import {
  CheckField,
  ChoiceField,
  ChoicesField,
  FieldRow,
  NumberField,
  TextField,
  WordsField,
} from "../ui/fields";
import { Fold } from "../ui/fold";
import { ConnectionFields } from "./connection_fields";
import type { FormKind } from "./kinds";
import { PairsField } from "./named_rows";
import { SchedulingFields } from "./scheduling_fields";
import { count, listed } from "./summaries";
import { VariableFields } from "./variable_fields";

interface Props {
  field: Fields<Spec>;
  kind: FormKind;
  spec: Spec;
}

function DataFields({ field, spec }: Props) {
  const department = useProjects().data?.projects.find(
    ({ name }) => name === spec.project,
  )?.department;
  const sources = (useDataSources().data?.dataSources ?? []).filter((source) =>
    source.project ? source.project === spec.project : source.department === department,
  );
  return (
    <Fold title="Data" summary={listed(...(spec.dataSources ?? []), spec.workDir)}>
      <ChoicesField
        bind={field("dataSources")}
        label="Data sources"
        choices={[...new Set(sources.map(({ name }) => name))]}
        placeholder={sources.length > 0 ? "None" : "This project has none"}
        description={
          <>
            Directories, repositories and buckets that{" "}
            <Link to="/data-sources">its project has</Link>.
          </>
        }
      />
      <FieldRow>
        <TextField
          bind={field("workDir")}
          label="Working directory"
          code
          placeholder="One of its own"
        />
        <WordsField
          bind={field("outputs")}
          label="Files to keep"
          placeholder="All, or such as *.csv"
        />
      </FieldRow>
    </Fold>
  );
}

function MoreResources({ field, spec }: Props) {
  const resources = within(field("resources"), {});
  const { gpuFraction, gpuMemory, exclusive, licenses } = spec.resources ?? {};
  const part = gpuFraction ?? gpuMemory;
  return (
    <Fold
      title="GPU sharing and licences"
      summary={listed(
        part && `${part} of each GPU`,
        exclusive && "whole nodes",
        count(licenses, "licence"),
      )}
    >
      <FieldRow>
        <NumberField
          bind={resources("gpuFraction")}
          label="Part of each GPU"
          placeholder="All of it"
          description="Such as 0.6"
        />
        <TextField
          bind={resources("gpuMemory")}
          label="Memory of each GPU"
          placeholder="All of it"
          description="In place of a part, such as 8Gi"
        />
      </FieldRow>
      <CheckField
        bind={resources("exclusive")}
        label="Take whole nodes, and share them with nobody"
      />
      <PairsField
        bind={resources("licenses")}
        blank={1}
        label="Licences to hold"
        noun="licence"
        placeholder="Name"
      >
        {(bind, label) => <NumberField bind={bind} aria-label={label} placeholder="1" />}
      </PairsField>
    </Fold>
  );
}

function DistributedFields({ field, spec, kind }: Props) {
  const distributed = within(field("distributed"), {});
  const { nodes, framework, roles } = spec.distributed ?? {};
  return (
    <Fold
      title="Distributed"
      summary={listed(framework, nodes && counted(nodes, "node"), count(roles, "role"))}
      startsOpen={kind === "training" && Boolean(spec.distributed)}
    >
      <FieldRow>
        <NumberField
          bind={distributed("nodes")}
          label="Nodes"
          placeholder={roles ? "By its roles" : "1"}
          description={roles && `It keeps its roles: ${roles.map(({ name }) => name).join(", ")}`}
        />
        <ChoiceField
          bind={distributed("framework")}
          label="Framework"
          placeholder="None"
          choices={[
            ["pytorch", "PyTorch"],
            ["mpi", "MPI"],
            ["tensorflow", "TensorFlow"],
            ["jax", "JAX"],
            ["xgboost", "XGBoost"],
          ]}
        />
        <NumberField
          bind={distributed("processesPerNode")}
          label="Processes on each"
          placeholder="One for each GPU"
        />
      </FieldRow>
    </Fold>
  );
}

/** What most workloads leave as it is. */
export function FoldedFields(props: Props & { hasModel: boolean }) {
  const { field, kind, spec } = props;
  const { queue, priority, preemptible, retries, array, hold, debugOnFailure } = spec;
  return (
    <div>
      <DataFields {...props} />
      <VariableFields {...props} />
      <MoreResources {...props} />
      <DistributedFields {...props} />
      <Fold
        title="Connections"
        summary={listed(...(spec.connections ?? []).map(({ name }) => name))}
      >
        <ConnectionFields bind={field("connections")} />
      </Fold>
      <Fold
        title="Scheduling"
        summary={listed(
          queue,
          priority,
          preemptible && "preemptible",
          array && `runs ${array}`,
          hold && "held",
        )}
      >
        <SchedulingFields field={field} kind={kind} />
      </Fold>
      <Fold
        title="Retries and debugging"
        summary={listed(
          retries && counted(retries, "retry", "retries"),
          debugOnFailure && `kept for ${debugOnFailure}`,
        )}
      >
        <FieldRow>
          <NumberField
            bind={field("retries")}
            label="Retries"
            placeholder="0"
            description="Further attempts after a failure"
          />
          <TextField
            bind={field("debugOnFailure")}
            label="Keep for debugging"
            placeholder="No"
            description="After a failure, such as 30m"
          />
          <TextField
            bind={field("gracePeriod")}
            label="Grace period"
            placeholder="30s"
            description="From TERM to KILL"
          />
        </FieldRow>
      </Fold>
    </div>
  );
}
