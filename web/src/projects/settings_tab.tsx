import { ProjectPolicy } from "../advisor/policy_editor";
import { administersDepartment, readOnlyNote, useCaller } from "../api/caller";
import { api } from "../api/client";
import { useDepartments } from "../api/reads";
import type { Schema } from "../api/types";
import { within, type Fields } from "../ui/binding";
import { ChoiceField, ChoicesField, FieldRow, TextField } from "../ui/fields";
import { Section } from "../ui/page";
import { Callout } from "../ui/status";
import { ProjectFacts } from "./overview_tab";
import { Setting, SettingForm, type Save } from "./setting";
import type { Project } from "./unit";
import { DeleteSetting, SharingSettings } from "./unit_settings";

type Part<Key extends keyof Schema<"Project">> = Pick<Schema<"Project">, Key>;

function IdleRuleInputs({ field }: { field: Fields<Part<"idleGpus">> }) {
  const rule = field("idleGpus");
  const part = within(rule, {});
  const action = {
    ...part("action"),
    set: (value?: Schema<"IdleGpuRule">["action"]) =>
      value ? part("action").set(value) : rule.set(undefined),
  };
  return (
    <>
      <ChoiceField
        label="When a run's GPUs stay idle"
        placeholder="Do nothing"
        choices={[
          ["stop", "Stop it"],
          ["preempt", "Preempt it once other work needs them"],
        ]}
        bind={action}
      />
      {rule.value && (
        <>
          <FieldRow>
            <TextField label="Idle for" description="Such as 30m or 2h." bind={part("after")} />
            <TextField
              label="Warn before"
              description="By default 5m, or half of that time if less."
              bind={part("warnBefore")}
            />
          </FieldRow>
          <ChoicesField
            label="Types"
            placeholder="All but inference"
            choices={["batch", "training", "workspace"]}
            bind={part("types")}
          />
        </>
      )}
    </>
  );
}

/** What gives rights beyond the project is for the server's administrators. */
function StandingSettings({ project, save }: { project: Project; save: Save }) {
  const { department, slurmAccount, namespace, podSecurity } = project;
  const departments = useDepartments().data?.departments.map(({ name }) => name) ?? [];
  return (
    <>
      <SettingForm<Part<"department">>
        title="Department"
        about="The department's quota and limit bind the project too, and its roles hold here."
        saved={{ department }}
        fields={["department"]}
        save={save}
      >
        {(field) => (
          <ChoiceField
            aria-label="Department"
            placeholder="None"
            choices={departments}
            bind={field("department")}
          />
        )}
      </SettingForm>
      <SettingForm<Part<"slurmAccount" | "namespace" | "podSecurity">>
        title="Clusters"
        about="Its account on Slurm. Where its pods run on Kubernetes, and what they may do."
        saved={{ slurmAccount, namespace, podSecurity }}
        fields={["slurmAccount", "namespace", "podSecurity"]}
        save={save}
      >
        {(field) => (
          <FieldRow>
            <TextField
              label="Slurm account"
              placeholder="Its name, if Slurm has it"
              bind={field("slurmAccount")}
            />
            <TextField label="Namespace" placeholder="Drover makes one" bind={field("namespace")} />
            <ChoiceField
              label="Pod security"
              choices={["restricted", "baseline", "privileged"]}
              bind={field("podSecurity")}
            />
          </FieldRow>
        )}
      </SettingForm>
    </>
  );
}

export function SettingsTab({ project }: { project: Project }) {
  const caller = useCaller();
  const params = { path: { name: project.name } };
  const save: Save = (body) => api.PATCH("/api/v1/projects/{name}", { params, body });
  if (!administersDepartment(caller, project.department)) {
    const keepers = project.department
      ? `department ${project.department} or the server`
      : "the server";
    return (
      <>
        <Callout>
          {caller.readOnly
            ? readOnlyNote
            : `Only the administrators of ${keepers} can change these.`}
        </Callout>
        <ProjectFacts project={project} />
        <Section title="Hardware policy">
          <ProjectPolicy project={project} canEdit={false} />
        </Section>
      </>
    );
  }
  return (
    <>
      <SharingSettings unit={project} save={save} />
      <SettingForm<Part<"idleGpus">>
        title="Idle GPUs"
        about="Takes back GPUs that were forgotten. The owner is warned first, and the rule holds at once for what already runs."
        saved={{ idleGpus: project.idleGpus }}
        fields={["idleGpus.after", "idleGpus.action", "idleGpus.warnBefore", "idleGpus.types"]}
        save={save}
      >
        {(field) => <IdleRuleInputs field={field} />}
      </SettingForm>
      {caller.administrator && <StandingSettings project={project} save={save} />}
      <Setting title="Hardware policy" about="Which pools its work may use, and in which order.">
        <ProjectPolicy project={project} canEdit />
      </Setting>
      {project.name !== "default" && (
        <DeleteSetting
          noun="project"
          name={project.name}
          about="It must have no live workloads, and its wallets must be at zero. Its statement is kept."
          send={() => api.DELETE("/api/v1/projects/{name}", { params })}
        />
      )}
    </>
  );
}
