import { Button, Checkbox, Menu, Text } from "@mantine/core";
import { Database, Plus } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useDataSources } from "../api/reads";
import { useUrlState } from "../shell/url_state";
import { DataTable, type Column } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { RowMenu } from "../ui/row_menu";
import { SearchBox } from "../ui/search_box";
import { Time } from "../ui/time";
import { ConfirmDeletion } from "./confirm_deletion";
import { DataSourceDialog } from "./data_source_dialog";
import { placeOf, titleOfKind, type Source } from "./data_source_kinds";
import { OwnerName, ownerText, useKeptOwners } from "./owners";
import { matching, NoMatch } from "./searching";

const columns: Column<Source>[] = [
  {
    title: "Name",
    wrap: true,
    sortBy: ({ name }) => name,
    cell: ({ name, description }) => (
      <>
        <Text fw={500}>{name}</Text>
        <Text c="dimmed" size="xs">
          {description}
        </Text>
      </>
    ),
  },
  { title: "Kind", cell: ({ kind }) => titleOfKind(kind), sortBy: ({ kind }) => titleOfKind(kind) },
  { title: "Data", wrap: true, cell: (source) => <code>{placeOf(source)}</code> },
  { title: "Mount path", cell: ({ mountPath }) => <code>{mountPath}</code> },
  { title: "Access", cell: ({ readOnly }) => (readOnly ? "Read-only" : "Writable") },
  { title: "Belongs to", cell: (source) => <OwnerName {...source} />, sortBy: ownerText },
  {
    title: "Changed",
    cell: ({ updatedAt }) => <Time at={updatedAt} />,
    sortBy: ({ updatedAt }) => updatedAt,
  },
];

export function DataSourcesPage() {
  const sources = useDataSources();
  const url = useUrlState();
  const sought = url.get("search") ?? "";
  const { projects, departments, keeps } = useKeptOwners();
  const owners = [...projects, ...departments];
  const [task, setTask] = useState<{ to: "edit" | "delete"; source?: Source }>();
  const close = () => setTask(undefined);
  const all = sources.data?.dataSources ?? [];

  const create = owners.length > 0 && (
    <Button leftSection={<Plus size={14} />} onClick={() => setTask({ to: "edit" })}>
      New data source
    </Button>
  );
  const search = (
    <SearchBox
      label="Search data sources"
      w={200}
      value={sought}
      onChange={(text) => url.set({ search: text }, { replace: true })}
    />
  );
  const menuOf = (source: Source) =>
    keeps(source) && (
      <RowMenu name={source.name}>
        <Menu.Item onClick={() => setTask({ to: "edit", source })}>Edit</Menu.Item>
        <Menu.Item color="red" onClick={() => setTask({ to: "delete", source })}>
          Delete
        </Menu.Item>
      </RowMenu>
    );

  return (
    <Page
      title="Data sources"
      actions={
        all.length > 0 && (
          <>
            {search}
            {create}
          </>
        )
      }
    >
      <Loaded query={sources}>
        {() =>
          all.length === 0 ? (
            <Empty
              icon={Database}
              title="No data sources yet"
              action={create}
              command={create ? "drover data-source create code --git URL" : undefined}
            >
              A data source is a repository, a bucket, a path or a few files that a workload finds
              in place when it starts. {!create && "Your project's administrators can add one."}
            </Empty>
          ) : (
            <DataTable
              label="Data sources"
              pageSize={100}
              rows={matching(all, sought, (each) => [
                each.name,
                each.description,
                each.project ?? each.department,
                placeOf(each),
              ])}
              rowKey={(source) => `${ownerText(source)}/${source.name}`}
              empty={<NoMatch />}
              columns={[...columns, { title: "Actions", hideTitle: true, width: 50, cell: menuOf }]}
            />
          )
        }
      </Loaded>
      {task?.to === "edit" && (
        <DataSourceDialog source={task.source} owners={owners} onClose={close} />
      )}
      {task?.to === "delete" && task.source && <Deletion source={task.source} onClose={close} />}
    </Page>
  );
}

function Deletion({ source, onClose }: { source: Source; onClose: () => void }) {
  const [force, setForce] = useState(false);
  const path = { name: source.project ?? source.department ?? "", source: source.name };
  const options = { params: { path, query: { force } } };
  const remove = () =>
    source.project
      ? api.DELETE("/api/v1/projects/{name}/data-sources/{source}", options)
      : api.DELETE("/api/v1/departments/{name}/data-sources/{source}", options);
  return (
    <ConfirmDeletion name={source.name} remove={remove} onClose={onClose}>
      <div>
        Workloads can no longer name it.{" "}
        {source.kind === "config-files" ? "Its files go with it." : "The data itself is kept."}
      </div>
      <Checkbox
        mt="sm"
        label="Even if live workloads use it"
        description="Their pods keep it, and their later attempts fail."
        checked={force}
        onChange={(event) => setForce(event.currentTarget.checked)}
      />
    </ConfirmDeletion>
  );
}
