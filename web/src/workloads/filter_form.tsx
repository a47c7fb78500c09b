import {
  Button,
  Checkbox,
  NativeSelect,
  SimpleGrid,
  Stack,
  TagsInput,
  TextInput,
} from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { useCaller } from "../api/caller";
import { errorAt, explain } from "../api/errors";
import { useDataSources, usePools, useProjects, useQueues, useSummary } from "../api/reads";
import { formatTime } from "../format/time";
import { prose } from "../ui/prose";
import { fields } from "./columns";
import {
  labelPrefix,
  operatorsOf,
  operatorText,
  spellFilter,
  type Domain,
  type Filter,
} from "./filters";
import { readList } from "./rows";

const all = [...fields, { id: labelPrefix, title: "Label", domain: { kind: "text" } as const }];

const idOf = (field: string) => (field.startsWith(labelPrefix) ? labelPrefix : field);
const domainOf = (field: string) =>
  all.find(({ id }) => id === idOf(field))?.domain ?? { kind: "text" };

function blankFor(field: string): Filter {
  const isPartial = field === "name" || field === "images";
  return { field, operator: isPartial ? "=@" : operatorsOf[domainOf(field).kind][0], values: [] };
}

function useKnownValues(field: string): string[] {
  const projects = useProjects().data?.projects ?? [];
  const named: Record<string, { name: string | null }[] | undefined> = {
    project: projects,
    department: projects.map(({ department }) => ({ name: department })),
    user: [useCaller(), ...(useSummary().data?.users ?? [])],
    pool: usePools().data?.pools,
    queue: useQueues().data?.queues,
    dataSources: useDataSources().data?.dataSources,
  };
  return [...new Set(new Map(Object.entries(named)).get(field)?.flatMap(({ name }) => name ?? []))];
}

interface ValuesProps {
  filter: Filter;
  domain: Domain;
  error: ReactNode;
  onChange: (values: string[]) => void;
}

function Values({ filter: { field, values }, domain, error, onChange }: ValuesProps) {
  const known = useKnownValues(field);
  const [value = ""] = values;
  switch (domain.kind) {
    case "choice":
      return (
        <Checkbox.Group label="Values" value={values} error={error} onChange={onChange}>
          <SimpleGrid cols={2} spacing={8} my={4}>
            {Object.entries(domain.choices).map(([name, title]) => (
              <Checkbox key={name} value={name} label={title} size="xs" />
            ))}
          </SimpleGrid>
        </Checkbox.Group>
      );
    case "text":
      return (
        <TagsInput
          label="Values"
          placeholder={values.length > 0 ? "Another" : "Type one, or several with Enter"}
          data={known}
          value={values}
          error={error}
          splitChars={["|"]}
          comboboxProps={{ withinPortal: false, position: "top-start" }}
          onChange={onChange}
        />
      );
    case "time":
      return (
        <TextInput
          type="datetime-local"
          label="Value"
          defaultValue={value && formatTime(value).replace(" ", "T").slice(0, 16)}
          error={error}
          onChange={({ currentTarget }) => {
            const time = new Date(currentTarget.value);
            onChange(Number.isNaN(time.getTime()) ? [] : [time.toISOString()]);
          }}
        />
      );
    case "amount":
      return (
        <TextInput
          label="Value"
          placeholder={`Such as ${domain.example}`}
          value={value}
          error={error}
          onChange={({ currentTarget }) => onChange([currentTarget.value].filter(Boolean))}
        />
      );
  }
}

interface Props {
  initial: Filter | undefined;
  onApply: (filter: string) => void;
}

/** The server tries a filter before it is applied, so that a mistake is shown here. */
export function FilterForm({ initial, onApply }: Props) {
  const [filter, setFilter] = useState(initial ?? blankFor("name"));
  const domain = domainOf(filter.field);
  const trial = useMutation({
    mutationFn: async (text: string) => {
      if (filter.values.length === 0) throw new Error("give a value");
      // No workload has the id 0, so the trial reads none.
      await readList({ filterBy: `id==0,${text}` }, 0, 1);
    },
    onSuccess: (_, text) => onApply(text),
  });
  const change = (changes: Partial<Filter>) => {
    setFilter((before) => ({ ...before, ...changes }));
    trial.reset();
  };
  const operators = [...new Set([...operatorsOf[domain.kind], filter.operator])];
  const problem = trial.error && (errorAt(trial.error, "filterBy") ?? explain(trial.error));
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        trial.mutate(spellFilter(filter));
      }}
    >
      <Stack gap="xs">
        <NativeSelect
          label="Column"
          autoFocus
          data={all.map(({ id, title }) => ({ value: id, label: title }))}
          value={idOf(filter.field)}
          onChange={({ currentTarget }) => change(blankFor(currentTarget.value))}
        />
        {idOf(filter.field) === labelPrefix && (
          <TextInput
            label="Key"
            required
            withAsterisk={false}
            value={filter.field.slice(labelPrefix.length)}
            onChange={({ currentTarget }) => change({ field: labelPrefix + currentTarget.value })}
          />
        )}
        <NativeSelect
          label="Condition"
          data={operators.map((value) => ({ value, label: operatorText(value, domain) }))}
          value={filter.operator}
          onChange={({ currentTarget }) =>
            change({ operator: operators[currentTarget.selectedIndex] ?? filter.operator })
          }
        />
        <Values
          key={idOf(filter.field)}
          filter={filter}
          domain={domain}
          error={prose(problem?.replace(`${filter.field}: `, ""))}
          onChange={(values) => change({ values })}
        />
        <Button type="submit" mt={4} loading={trial.isPending}>
          Apply
        </Button>
      </Stack>
    </form>
  );
}
