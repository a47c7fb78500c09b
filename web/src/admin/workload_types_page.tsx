import { Menu } from "@mantine/core";
import { useState } from "react";
import { administersServer, useCaller } from "../api/caller";
import { api } from "../api/client";
import { patchBetween } from "../api/merge_patch";
import { useChange, useRead } from "../api/queries";
import type { Schema } from "../api/types";
import { usePriorities } from "../projects/reads";
import { fieldsOf } from "../ui/binding";
import { ConfirmDialog } from "../ui/confirm_dialog";
import { DataTable } from "../ui/data_table";
import { CheckField, ChoiceField, FieldRow } from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";
import { Loaded } from "../ui/loaded";
import { Page, Section } from "../ui/page";
import { RowMenu } from "../ui/row_menu";

type Mapping = Schema<"TypeDefaults">;

interface Props {
  mapping: Mapping;
  onClose: () => void;
}

/** What `after` leaves out goes back to Drover's default. */
function changeMapping(before: Mapping, after: Mapping) {
  return api.PATCH("/api/v1/workload-types/{type}", {
    params: { path: { type: before.type ?? "" } },
    body: patchBetween(before, after),
  });
}

function EditDialog({ mapping, onClose }: Props) {
  const [draft, setDraft] = useState(mapping);
  const priorities = usePriorities().data?.workloadPriorities.map(({ name }) => name) ?? [];
  const edit = useChange(
    () => changeMapping(mapping, { ...draft, preemptible: draft.preemptible ?? false }),
    { done: `Saved ${mapping.type}`, onDone: onClose, quiet: true },
  );
  const field = fieldsOf(draft, setDraft, edit.error);
  return (
    <FormDialog
      title={`Edit ${mapping.type}`}
      action="Save"
      change={edit}
      fields={["category", "priority", "preemptible"]}
      onSubmit={() => edit.mutate()}
      onClose={onClose}
    >
      <FieldRow>
        <ChoiceField
          label="Category"
          choices={["Build", "Train", "Deploy"]}
          bind={field("category")}
          data-autofocus
        />
        <ChoiceField label="Priority" choices={priorities.toReversed()} bind={field("priority")} />
      </FieldRow>
      <CheckField
        label="Preemptible"
        description="It may borrow beyond its project's quota, and be made to give way."
        bind={field("preemptible")}
      />
    </FormDialog>
  );
}

function ResetDialog({ mapping, onClose }: Props) {
  return (
    <ConfirmDialog
      title={`Reset ${mapping.type}?`}
      action="Reset"
      send={() => changeMapping(mapping, { type: mapping.type })}
      done={`Reset ${mapping.type}`}
      onClose={onClose}
    >
      Its category, priority and preemptibility go back to Drover's own defaults.
    </ConfirmDialog>
  );
}

export function WorkloadTypesPage() {
  const caller = useCaller();
  const [asked, setAsked] = useState<{ Dialog: typeof EditDialog; mapping: Mapping }>();
  const types = useRead(["workload-types"], (signal) =>
    api.GET("/api/v1/workload-types", { signal }),
  );
  const typesWith = (priority: Mapping["priority"]) =>
    types.data?.workloadTypes.filter((each) => each.priority === priority).map(({ type }) => type);
  const menu = (mapping: Mapping) => (
    <RowMenu name={mapping.type ?? ""}>
      <Menu.Item onClick={() => setAsked({ Dialog: EditDialog, mapping })}>Edit</Menu.Item>
      <Menu.Item onClick={() => setAsked({ Dialog: ResetDialog, mapping })}>
        Reset to default
      </Menu.Item>
    </RowMenu>
  );
  return (
    <Page title="Workload types">
      <Section
        title="Defaults"
        note="For later submissions. A workload's own settings, and its queue's, come first."
      >
        <Loaded query={types}>
          {({ workloadTypes }) => (
            <DataTable
              label="Workload types"
              rows={workloadTypes}
              rowKey={({ type = "" }) => type}
              columns={[
                { title: "Type", width: "25%", cell: ({ type }) => type },
                { title: "Category", width: "25%", cell: ({ category }) => category },
                { title: "Priority", width: "25%", cell: ({ priority }) => priority },
                { title: "Preemptible", cell: ({ preemptible }) => (preemptible ? "Yes" : "No") },
                administersServer(caller) && {
                  title: "Actions",
                  hideTitle: true,
                  width: 50,
                  cell: menu,
                },
              ]}
            />
          )}
        </Loaded>
      </Section>
      <Section title="Priority classes" note="They order and preempt work within one project only.">
        <Loaded query={usePriorities()}>
          {({ workloadPriorities }) => (
            <DataTable
              label="Priority classes"
              rows={workloadPriorities.toReversed()}
              rowKey={({ name }) => name}
              columns={[
                { title: "Priority", width: "25%", cell: ({ name }) => name },
                { title: "Default for", cell: ({ name }) => typesWith(name)?.join(", ") || null },
                { title: "Value in Run:ai", align: "right", cell: ({ value }) => value },
              ]}
            />
          )}
        </Loaded>
      </Section>
      {asked && <asked.Dialog mapping={asked.mapping} onClose={() => setAsked(undefined)} />}
    </Page>
  );
}
