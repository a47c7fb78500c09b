import { Input, Stack, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { api, dataOf } from "../api/client";
import { ApiError, explain } from "../api/errors";
import { rawBody } from "../api/raw_body";
import type { Schema } from "../api/types";
import { counted } from "../format/quantities";
import { errorOf, orNothing, type Binding } from "../ui/binding";
import { DropZone } from "../ui/drop_zone";
import { FieldError } from "../ui/fields";
import { bytesIn, isProgram, textOf } from "./file_text";
import { FileList, FileRow } from "./file_list";
import { Warnings } from "./outlook";

type Sweep = Schema<"SweepSpec">;
type Template = NonNullable<Sweep["templates"]>[number];

export function readTable(file: File) {
  const params = { query: { name: file.name } };
  return dataOf(api.POST("/api/v1/tables/read", { params, ...rawBody(file) }));
}

export async function readTemplate(file: File): Promise<Schema<"TemplateFile">> {
  const executable = (await isProgram(file)) || undefined;
  return { path: file.name, content: textOf(await bytesIn(file)), executable };
}

export function pathOf(file: string | { path?: string; to?: string }): string {
  return typeof file === "string" ? file : (file.path ?? file.to ?? "");
}

export function withLine(error: unknown, name = "The file"): string {
  const line = error instanceof ApiError && error.detail.line;
  return `${name}${line ? `, line ${line}` : ""}: ${explain(error)}`;
}

export function TableField({ bind }: { bind: Binding<NonNullable<Sweep["table"]>> }) {
  const reading = useMutation({ mutationFn: readTable, onSuccess: ({ table }) => bind.set(table) });
  const table = typeof bind.value === "object" ? bind.value : null;
  return (
    <Input.Wrapper label="Table" labelElement="div">
      <Stack gap={6}>
        <DropZone
          action="Choose a table"
          hint="or drop a CSV file here. Its header names the variables."
          onFiles={([file]) => file && reading.mutate(file)}
        />
        {table && (
          <FileList label="Table">
            <FileRow name={table.path ?? "Table"} onRemove={() => bind.set(undefined)}>
              <Text c="dimmed">
                {counted(table.rows?.length ?? 0, "row")},{" "}
                {counted(table.columns?.length ?? 0, "column")}
              </Text>
            </FileRow>
          </FileList>
        )}
        {table && <Warnings warnings={reading.data?.warnings ?? []} />}
        <FieldError>
          {reading.error ? withLine(reading.error, reading.variables.name) : errorOf(bind)}
        </FieldError>
      </Stack>
    </Input.Wrapper>
  );
}

export function TemplateFiles({ bind }: { bind: Binding<Template[]> }) {
  const reading = useMutation({
    mutationFn: (files: File[]) => Promise.all(files.map(readTemplate)),
    onSuccess: (added) =>
      bind.update((before) => [
        ...(before ?? []).filter((old) => !added.some(({ path }) => path === pathOf(old))),
        ...added,
      ]),
  });
  const templates = bind.value ?? [];
  return (
    <Input.Wrapper label="Templates" labelElement="div">
      <DropZone
        action="Choose templates"
        hint="or drop them here. Each run gets input.dat.in as input.dat, with ${name} filled in."
        multiple
        onFiles={reading.mutate}
      />
      <FileList label="Templates">
        {templates.map((template, place) => (
          <FileRow
            key={place}
            name={pathOf(template)}
            onRemove={() => bind.set(orNothing(templates.filter((each) => each !== template)))}
          />
        ))}
      </FileList>
      <FieldError>{reading.error ? explain(reading.error) : errorOf(bind)}</FieldError>
    </Input.Wrapper>
  );
}
