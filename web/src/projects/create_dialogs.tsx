import { Stack } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import { useRef, useState } from "react";
import { administersDepartment, useCaller } from "../api/caller";
import { api } from "../api/client";
import { useChange } from "../api/queries";
import { useDepartments } from "../api/reads";
import type { Schema } from "../api/types";
import { fieldsOf, within, type Fields } from "../ui/binding";
import { ChoiceField, FieldRow, NumberField, reveal, TextField, unsendable } from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";

const shownFields = ["name", "quota.gpus", "limit.gpus"];

function NameField({ field }: { field: Fields<Pick<Schema<"Project">, "name">> }) {
  return (
    <TextField
      label="Name"
      description="Letters, digits, -, _ and dots. It cannot be changed later."
      bind={field("name")}
      data-autofocus
    />
  );
}

function GpuBounds({ field }: { field: Fields<Schema<"Allowance">> }) {
  return (
    <FieldRow>
      <NumberField
        label="GPU quota"
        description="Guaranteed, in each pool."
        placeholder="None"
        bind={within(field("quota"), {})("gpus")}
      />
      <NumberField
        label="GPU limit"
        description="The most that it may hold."
        placeholder="None"
        bind={within(field("limit"), {})("gpus")}
      />
    </FieldRow>
  );
}

export function NewProjectDialog(props: { department?: string; onClose: () => void }) {
  const caller = useCaller();
  const navigate = useNavigate();
  const form = useRef<HTMLDivElement>(null);
  const departments = (useDepartments().data?.departments ?? [])
    .map(({ name }) => name)
    .filter((name) => administersDepartment(caller, name));
  const [typed, setTyped] = useState<Schema<"Project">>({ department: props.department });
  const body = caller.administrator
    ? typed
    : { ...typed, department: typed.department ?? departments[0] };
  const create = useChange(() => api.POST("/api/v1/projects", { body }), {
    done: ({ name }) => `Created project ${name}`,
    onDone: ({ name }) => void navigate({ to: `/projects/${name}`, search: { tab: "members" } }),
    quiet: true,
  });
  const field = fieldsOf(body, setTyped, create.error);
  return (
    <FormDialog
      title="New project"
      action="Create"
      change={create}
      fields={departments.length > 0 ? [...shownFields, "department"] : shownFields}
      onSubmit={() => reveal(form.current, unsendable) || create.mutate()}
      onClose={props.onClose}
    >
      <Stack gap="sm" ref={form}>
        <NameField field={field} />
        {departments.length > 0 && (
          <ChoiceField
            label="Department"
            placeholder={caller.administrator ? "None" : undefined}
            choices={departments}
            bind={field("department")}
          />
        )}
        <GpuBounds field={field} />
      </Stack>
    </FormDialog>
  );
}

export function NewDepartmentDialog({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const form = useRef<HTMLDivElement>(null);
  const [body, setBody] = useState<Schema<"Department">>({});
  const create = useChange(() => api.POST("/api/v1/departments", { body }), {
    done: ({ name }) => `Created department ${name}`,
    onDone: ({ name }) => void navigate({ to: `/departments/${name}` }),
    quiet: true,
  });
  const field = fieldsOf(body, setBody, create.error);
  return (
    <FormDialog
      title="New department"
      action="Create"
      change={create}
      fields={shownFields}
      onSubmit={() => reveal(form.current, unsendable) || create.mutate()}
      onClose={onClose}
    >
      <Stack gap="sm" ref={form}>
        <NameField field={field} />
        <GpuBounds field={field} />
      </Stack>
    </FormDialog>
  );
}
