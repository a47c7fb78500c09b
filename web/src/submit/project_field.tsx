import { NativeSelect } from "@mantine/core";
import { useCaller } from "../api/caller";
import { api } from "../api/client";
import { sentence } from "../api/errors";
import { useRead } from "../api/queries";
import { useProjects } from "../api/reads";
import { formatMoney } from "../format/quantities";
import { useUrlState } from "../shell/url_state";
import type { Bound } from "../ui/binding";
import { ChoiceField } from "../ui/fields";

function useBalance(name: string, isKnown: boolean): string {
  const caller = useCaller();
  const { data } = useRead(
    ["credit", name],
    (signal) => api.GET("/api/v1/projects/{name}/credit", { params: { path: { name } }, signal }),
    { enabled: isKnown },
  );
  // The line is there from the start, so that nothing moves when it is filled.
  if (!data) return "\u00a0";
  const own = data.members.find(({ user }) => user === caller.name);
  const balance = own?.balance
    ? `Your balance is ${formatMoney(own.balance)} credits.`
    : `Its balance is ${formatMoney(data.balance)} credits.`;
  const { lastsUntil, message } = own ?? data;
  return lastsUntil ? `${balance} ${sentence(message)}` : balance;
}

export function ProjectField({ bind, placeholder }: { bind: Bound<string>; placeholder?: string }) {
  const caller = useCaller();
  const all = useProjects().data?.projects.map(({ name }) => name);
  const names = caller.administrator && all ? all : caller.projects;
  const name = bind.value ?? "";
  return (
    <ChoiceField
      bind={bind}
      label="Project"
      choices={names}
      placeholder={placeholder}
      description={useBalance(name, names.includes(name))}
    />
  );
}

/** Nothing, until a template has been saved. */
export function TemplateField() {
  const url = useUrlState();
  const { data } = useRead(["templates"], (signal) => api.GET("/api/v1/templates", { signal }));
  const templates = data?.templates ?? [];
  if (templates.length === 0) return null;
  const named = templates.filter(({ name }) => name === url.get("template"));
  const chosen = named.find(({ project }) => project === url.get("project")) ?? named[0];
  return (
    <NativeSelect
      label="Template"
      description={chosen?.description}
      data={[
        { value: "-1", label: "None" },
        ...templates.map(({ name, project }, place) => ({
          value: String(place),
          label: project ? `${name} (${project})` : name,
        })),
      ]}
      value={String(chosen ? templates.indexOf(chosen) : -1)}
      onChange={(event) => {
        const next = templates[Number(event.currentTarget.value)];
        const project = next?.project ?? undefined;
        url.set({ template: next?.name, project, kind: undefined, software: undefined });
      }}
    />
  );
}
