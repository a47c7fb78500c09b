import { Button, Menu, Text } from "@mantine/core";
import { useState } from "react";
import { administersServer, useCaller } from "../api/caller";
import { api } from "../api/client";
import { ApiError, explain, sentence } from "../api/errors";
import { useChange, useRead } from "../api/queries";
import { rawBody } from "../api/raw_body";
import type { Schema } from "../api/types";
import { counted, formatNumber } from "../format/quantities";
import { fieldsOf } from "../ui/binding";
import { ConfirmDialog } from "../ui/confirm_dialog";
import { DataTable } from "../ui/data_table";
import { DropZone } from "../ui/drop_zone";
import { FieldRow, TextField } from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";
import { Loaded } from "../ui/loaded";
import { notifyDone } from "../ui/notify";
import { Section } from "../ui/page";
import { RowMenu } from "../ui/row_menu";
import { Time } from "../ui/time";
import classes from "./advisor.module.css";

type HardwareSet = Schema<"HardwareSetSummary">;

export const useHardware = () =>
  useRead(["hardware"], (signal) => api.GET("/api/v1/hardware", { signal }));

const keys = ["source", "date", "provider", "currency", "name"] as const;

function ImportDialog({ onClose }: { onClose: () => void }) {
  const [file, setFile] = useState<File>();
  const [query, setQuery] = useState<Partial<Record<(typeof keys)[number], string>>>({});
  const change = useChange(
    () => {
      if (!file) throw new Error("choose a file first");
      const params = { query: { ...query, source: query.source ?? file.name } };
      return api.POST("/api/v1/hardware", { params, ...rawBody(file) });
    },
    {
      quiet: true,
      onDone: ({ name, figures, notes }) => {
        notifyDone(`Imported ${counted(figures, "figure")} as ${name}`, notes);
        onClose();
      },
    },
  );
  const line = change.error instanceof ApiError && change.error.detail.line;
  const error = line ? new Error(`Line ${line}: ${explain(change.error)}`) : change.error;
  const field = fieldsOf(query, setQuery, change.error);
  return (
    <FormDialog
      title="Import figures"
      action="Import"
      size="lg"
      change={{ ...change, error }}
      onClose={onClose}
      fields={keys}
      onSubmit={change.mutate}
    >
      <Text c="dimmed">
        A CSV table of prices, grids, benchmarks, power or maturity. Its header tells which. It
        replaces any set of the same name.
      </Text>
      <DropZone
        action="Choose a table"
        hint={file?.name ?? "or drop it here"}
        onFiles={([picked]) => setFile(picked)}
      />
      <FieldRow>
        <TextField
          bind={field("source")}
          label="Source"
          placeholder={file?.name}
          description="Who published the figures"
        />
        <TextField
          bind={field("date")}
          label="Date"
          placeholder="Undated"
          description="Such as 2026-07"
        />
      </FieldRow>
      <FieldRow>
        <TextField bind={field("provider")} label="Provider" placeholder="Such as aws" />
        <TextField bind={field("currency")} label="Currency" placeholder="USD" />
        <TextField bind={field("name")} label="Name of the set" placeholder="By its provider" />
      </FieldRow>
    </FormDialog>
  );
}

export function Catalogue() {
  const mayChange = administersServer(useCaller());
  const [isImporting, setImporting] = useState(false);
  const [doomed, setDoomed] = useState<HardwareSet>();
  return (
    <Section
      title="Sets of figures"
      note="Advice and policies rest on these"
      actions={mayChange && <Button onClick={() => setImporting(true)}>Import figures</Button>}
    >
      <Loaded query={useHardware()}>
        {({ hardware }) => (
          <DataTable
            label="Sets"
            rows={hardware}
            rowKey={({ name }) => name}
            columns={[
              {
                title: "Name",
                cell: ({ name }) => <Text fw={500}>{name}</Text>,
                sortBy: ({ name }) => name,
              },
              {
                title: "Holds",
                cell: ({ kind, currency }) => (currency ? `${kind} in ${currency}` : kind),
              },
              { title: "Figures", align: "right", cell: ({ figures }) => formatNumber(figures) },
              {
                title: "Source",
                wrap: true,
                cell: ({ source, notes }) => (
                  <>
                    {source}
                    <div className={classes.under}>{notes.map(sentence).join(" ")}</div>
                  </>
                ),
              },
              { title: "Date", cell: ({ date }) => date || "Undated", sortBy: ({ date }) => date },
              {
                title: "Imported",
                cell: ({ importedAt }) => (importedAt ? <Time at={importedAt} /> : "Shipped"),
              },
              mayChange && {
                title: "Actions",
                hideTitle: true,
                width: 1,
                cell: (set) =>
                  set.importedAt !== null && (
                    <RowMenu name={set.name}>
                      <Menu.Item color="red" onClick={() => setDoomed(set)}>
                        Remove
                      </Menu.Item>
                    </RowMenu>
                  ),
              },
            ]}
          />
        )}
      </Loaded>
      {isImporting && <ImportDialog onClose={() => setImporting(false)} />}
      {doomed && (
        <ConfirmDialog
          title={`Remove ${doomed.name}?`}
          action="Remove"
          done={`Removed ${doomed.name}`}
          send={() =>
            api.DELETE("/api/v1/hardware/{name}", { params: { path: { name: doomed.name } } })
          }
          onClose={() => setDoomed(undefined)}
        >
          Advice and policies no longer have its figures. A shipped set of the same name comes back.
        </ConfirmDialog>
      )}
    </Section>
  );
}
