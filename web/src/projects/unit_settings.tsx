// The settings that projects and departments share.

import { Button, Group, NativeSelect, Text } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import type { Reply } from "../api/client";
import type { Schema } from "../api/types";
import { within, type Fields } from "../ui/binding";
import { ConfirmDialog } from "../ui/confirm_dialog";
import { ChoiceField, FieldRow, NumberField, TextField } from "../ui/fields";
import { IconButton } from "../ui/icon_button";
import classes from "./projects.module.css";
import { usePriorities } from "./reads";
import { Setting, SettingForm, type Save } from "./setting";
import type { Unit } from "./unit";

type Allowance = Schema<"Allowance">;
type Bounds = Pick<Schema<"Project">, "quota" | "limit" | "pools">;

/** `inherited` holds where an input is empty. */
function BoundInputs({ field, inherited }: { field: Fields<Allowance>; inherited?: Allowance }) {
  const inputs = (kind: keyof Allowance) => {
    const amount = within(field(kind), {});
    const shared = (title: string, key: keyof Schema<"Amounts">) => ({
      label: `${title} ${kind}`,
      placeholder: String(inherited?.[kind]?.[key] ?? "None"),
    });
    return (
      <>
        <NumberField bind={amount("gpus")} {...shared("GPU", "gpus")} />
        <NumberField bind={amount("cpus")} {...shared("CPU", "cpus")} />
        <TextField bind={amount("memory")} {...shared("Memory", "memory")} />
      </>
    );
  };
  return (
    <div className={classes.bounds}>
      {inputs("quota")}
      {inputs("limit")}
    </div>
  );
}

function BoundsEditor({ field, pools }: { field: Fields<Bounds>; pools: string[] }) {
  const ofPool = within(field("pools"), {});
  // A pool whose inputs are emptied leaves the draft, but must not vanish under the cursor.
  const [opened, setOpened] = useState<string[]>([]);
  const own = Object.keys(field("pools").value ?? {}).filter((pool) => ofPool(pool).value);
  const shown = [...new Set([...opened, ...own])];
  if (shown.length > opened.length) setOpened(shown);
  const others = pools.filter((pool) => !shown.includes(pool));
  const inherited = {
    quota: field("quota").value ?? undefined,
    limit: field("limit").value ?? undefined,
  };
  const remove = (pool: string) => {
    ofPool(pool).set(undefined);
    setOpened(shown.filter((each) => each !== pool));
  };
  return (
    <>
      <div role="group" aria-label="In each pool">
        <BoundInputs field={field} />
      </div>
      {shown.map((pool) => (
        <div key={pool} role="group" aria-label={`In pool ${pool}`}>
          <Group justify="space-between" mt="xs" mb={4}>
            <Text fw={600}>In pool {pool}</Text>
            <IconButton
              icon={Trash2}
              label={`Remove the bounds for ${pool}`}
              onClick={() => remove(pool)}
            />
          </Group>
          <BoundInputs field={within(ofPool(pool), {})} inherited={inherited} />
        </div>
      ))}
      {others.length > 0 && pools.length > 1 && (
        <NativeSelect
          aria-label="Add bounds for one pool"
          w={205}
          value=""
          data={[{ value: "", label: "Add bounds for one pool…" }, ...others]}
          onChange={({ currentTarget }) => setOpened([...shown, currentTarget.value])}
        />
      )}
    </>
  );
}

export function SharingSettings({ unit, save }: { unit: Unit; save: Save }) {
  const { quota, limit, pools, weight, rank, shares } = unit;
  const ranks = usePriorities().data?.workloadPriorities.map(({ name }) => name) ?? [];
  const boundFields = ["", ...shares.map(({ pool }) => `pools.${pool}.`)].flatMap((prefix) => [
    `${prefix}quota`,
    `${prefix}limit`,
  ]);
  return (
    <>
      <SettingForm<Bounds>
        title="Quota and limit"
        about="The quota is guaranteed, and is the most that non-preemptible work may hold. The limit bounds all work. Both hold in each pool. Write memory as 256Gi."
        saved={{ quota, limit, pools }}
        fields={boundFields}
        save={save}
      >
        {(field) => <BoundsEditor field={field} pools={shares.map(({ pool }) => pool)} />}
      </SettingForm>
      <SettingForm<Pick<Schema<"Project">, "weight" | "rank">>
        title="Borrowing"
        about="What is idle goes first to the highest rank, and within a rank by weight."
        saved={{ weight, rank }}
        fields={["weight", "rank"]}
        save={save}
      >
        {(field) => (
          <FieldRow>
            <NumberField label="Weight" placeholder="2" bind={field("weight")} />
            <ChoiceField label="Rank" choices={ranks} bind={field("rank")} />
          </FieldRow>
        )}
      </SettingForm>
    </>
  );
}

interface DeleteProps {
  noun: "project" | "department";
  name: string;
  about: string;
  send: () => Reply<unknown>;
}

export function DeleteSetting({ noun, name, about, send }: DeleteProps) {
  const navigate = useNavigate();
  const [isAsking, setAsking] = useState(false);
  const search = noun === "department" ? { tab: "departments" } : {};
  return (
    <Setting title="Delete" about={about}>
      <Button variant="default" c="var(--bad)" onClick={() => setAsking(true)}>
        Delete {noun}
      </Button>
      {isAsking && (
        <ConfirmDialog
          title={`Delete ${noun} ${name}?`}
          action="Delete"
          send={send}
          done={`Deleted ${noun} ${name}`}
          onDone={() => void navigate({ to: "/projects", search, replace: true })}
          onClose={() => setAsking(false)}
        >
          Its quota, settings and roles are lost. This cannot be undone.
        </ConfirmDialog>
      )}
    </Setting>
  );
}
