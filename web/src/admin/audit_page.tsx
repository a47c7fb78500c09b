import { Button, NativeSelect } from "@mantine/core";
import { RefreshCw, ScrollText } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { targetOf } from "../api/passes";
import { useRead } from "../api/queries";
import { useProjects } from "../api/reads";
import { formatTime } from "../format/time";
import { useUsers } from "../projects/reads";
import { useUrlState, type Search } from "../shell/url_state";
import { CsvButton } from "../ui/csv_button";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { IconButton } from "../ui/icon_button";
import { Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { pageIn, Pager } from "../ui/pager";
import { FilterInput, Toolbar } from "../ui/toolbar";
import classes from "./audit.module.css";
import { EntryDialog, Outcome, outcomes, type Entry } from "./audit_entry";
import { ForAdministrators } from "./for_administrators";

const pageSize = 50;
const filterNames = ["user", "project", "action", "object", "outcome", "since", "until"];
const noFilters = Object.fromEntries(filterNames.map((name) => [name, undefined]));

interface FilterProps {
  /** Those on the page, whose actions and objects are offered. */
  entries: readonly Entry[];
  onFilter: (filter: Search) => void;
}

function Filters({ entries, onFilter }: FilterProps) {
  const url = useUrlState();
  const known = {
    user: useUsers().data?.users.map(({ name }) => name),
    project: useProjects().data?.projects.map(({ name }) => name),
    action: entries.map(({ action }) => action),
    object: entries.map(({ object }) => object),
  };
  const text = (name: keyof typeof known, label: string, w: number) => (
    <FilterInput
      label={label}
      placeholder="Any"
      w={w}
      value={url.get(name)}
      known={known[name]}
      onChange={(value) => onFilter({ [name]: value })}
    />
  );
  const time = (name: string, label: string) => {
    const at = Date.parse(url.get(name) ?? "");
    return (
      <FilterInput
        type="datetime-local"
        label={label}
        max="9999-12-31T00:00"
        w="auto"
        value={Number.isNaN(at) ? undefined : formatTime(at).slice(0, 16).replace(" ", "T")}
        onChange={(value) => onFilter({ [name]: value && new Date(value).toISOString() })}
      />
    );
  };
  const titles = Object.entries(outcomes).map(([value, { title }]) => ({ value, label: title }));
  return (
    <Toolbar>
      {text("user", "User", 110)}
      {text("project", "Project", 110)}
      {text("action", "Action", 130)}
      {text("object", "Object", 150)}
      <NativeSelect
        label="Outcome"
        value={url.get("outcome") ?? ""}
        data={[{ value: "", label: "Any" }, ...titles]}
        onChange={({ currentTarget }) => onFilter({ outcome: currentTarget.value })}
      />
      {time("since", "From")}
      {time("until", "Before")}
      {filterNames.some((name) => url.get(name)) && (
        <Button variant="default" onClick={() => onFilter(noFilters)}>
          Clear
        </Button>
      )}
    </Toolbar>
  );
}

function Entries({ entries, onOpen }: { entries: Entry[]; onOpen: (entry: Entry) => void }) {
  return (
    <DataTable
      label="Audit log"
      rows={entries}
      rowKey={({ id }) => id}
      empty={
        <Empty icon={ScrollText} title="No entries">
          The log has every change that was asked for, and what was refused. A filter must match a
          whole value, such as the object workloads/41.
        </Empty>
      }
      columns={[
        {
          title: "Time",
          width: 160,
          cell: (entry) => (
            <button type="button" className={classes.open} onClick={() => onOpen(entry)}>
              {formatTime(entry.at)}
            </button>
          ),
        },
        { title: "User", cell: ({ user }) => user },
        { title: "Action", cell: ({ action }) => action },
        {
          title: "Object",
          cell: ({ object }) => (
            <code className={classes.clipped} title={object}>
              {object}
            </code>
          ),
        },
        {
          title: "Summary",
          cell: ({ summary }) => (
            <code className={classes.summary} title={summary}>
              {summary}
            </code>
          ),
        },
        { title: "Outcome", cell: (entry) => <Outcome entry={entry} /> },
        { title: "Source", cell: ({ source }) => source },
      ]}
    />
  );
}

function AuditContent() {
  const url = useUrlState();
  const [open, setOpen] = useState<Entry>();
  const page = pageIn(url.get("page"));
  const filters = Object.fromEntries(filterNames.map((name) => [name, url.get(name)]));
  const query = { ...filters, limit: pageSize, offset: (page - 1) * pageSize };
  // Not live: new entries would push the rows away from under the reader.
  const log = useRead(
    ["audit", query],
    (signal) => api.GET("/api/v1/audit", { params: { query }, signal }),
    { keepPrevious: true },
  );
  const filter = (changes: Search) => {
    setOpen(undefined);
    url.set({ ...changes, page: undefined });
  };
  return (
    <Page
      title="Audit log"
      actions={
        <>
          <IconButton
            icon={RefreshCw}
            label="Refresh"
            variant="default"
            size={30}
            onClick={() => void log.refetch()}
          />
          <CsvButton target={targetOf("/api/v1/audit.csv", filters)} fileName="audit.csv" />
        </>
      }
    >
      <div>
        <Filters entries={log.data?.entries ?? []} onFilter={filter} />
        <Loaded query={log}>
          {({ entries, total }) => (
            <>
              <Entries entries={entries} onOpen={setOpen} />
              <Pager
                page={page}
                size={pageSize}
                total={total}
                onChange={(next) => url.set({ page: String(next) })}
              />
            </>
          )}
        </Loaded>
      </div>
      {open && <EntryDialog entry={open} onFilter={filter} onClose={() => setOpen(undefined)} />}
    </Page>
  );
}

export function AuditPage() {
  return (
    <ForAdministrators title="Audit log">
      <AuditContent />
    </ForAdministrators>
  );
}
