import { Button, Menu } from "@mantine/core";
import { Plus } from "lucide-react";
import { useState } from "react";
import { administersServer, maySubmit, useCaller } from "../api/caller";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { useSoftware } from "../api/reads";
import { useUrlState } from "../shell/url_state";
import { DataTable } from "../ui/data_table";
import { Meter } from "../ui/figures";
import { Loaded } from "../ui/loaded";
import { Page, Section } from "../ui/page";
import { RowMenu } from "../ui/row_menu";
import { SearchBox } from "../ui/search_box";
import { ConfirmDeletion } from "./confirm_deletion";
import { matching, NoMatch } from "./searching";
import { SoftwareDetails } from "./software_details";
import { SoftwareEditor } from "./software_editor";
import { SoftwareTile, SoftwareTiles, type Software } from "./software_tile";
import { Templates } from "./templates";

const groups = [
  { title: "Workspaces", types: ["workspace"] },
  { title: "Batch and training", types: ["batch", "training"] },
  { title: "Inference", types: ["inference"] },
];

export function SoftwarePage() {
  const caller = useCaller();
  const mayEdit = administersServer(caller);
  const catalogue = useSoftware();
  const url = useUrlState();
  const sought = url.get("search") ?? "";
  const [task, setTask] = useState<{ to: "show" | "edit" | "delete"; entry?: Software }>();
  const close = () => setTask(undefined);
  const all = catalogue.data?.software ?? [];
  const found = matching(all, sought, ({ name, title, description }) => [name, title, description]);

  const tileOf = (entry: Software) => (
    <SoftwareTile
      key={entry.name}
      entry={entry}
      onClick={maySubmit(caller) ? undefined : () => setTask({ to: "show", entry })}
      menu={
        <RowMenu name={entry.name ?? ""}>
          <Menu.Item onClick={() => setTask({ to: "show", entry })}>Versions and keys</Menu.Item>
          {mayEdit && <Menu.Item onClick={() => setTask({ to: "edit", entry })}>Edit</Menu.Item>}
          {mayEdit && entry.source !== "shipped" && (
            <Menu.Item color="red" onClick={() => setTask({ to: "delete", entry })}>
              {entry.source === "added" ? "Delete" : "Delete changes"}
            </Menu.Item>
          )}
        </RowMenu>
      }
    />
  );
  const sectionOf = ({ title, types }: (typeof groups)[number]) => {
    const entries = found.filter(({ type = "batch" }) => types.includes(type));
    return (
      entries.length > 0 && (
        <Section key={title} title={title}>
          <SoftwareTiles>{entries.map(tileOf)}</SoftwareTiles>
        </Section>
      )
    );
  };
  const actions = (
    <>
      <SearchBox
        label="Search software"
        value={sought}
        onChange={(text) => url.set({ search: text }, { replace: true })}
      />
      {mayEdit && (
        <Button leftSection={<Plus size={14} />} onClick={() => setTask({ to: "edit" })}>
          Add software
        </Button>
      )}
    </>
  );

  return (
    <Page title="Software" actions={actions}>
      <Loaded query={catalogue}>
        {() => (
          <>
            {found.length > 0 ? groups.map(sectionOf) : <NoMatch />}
            <Templates sought={sought} />
            <Licences />
          </>
        )}
      </Loaded>
      {task?.to === "show" && task.entry && <SoftwareDetails entry={task.entry} onClose={close} />}
      {task?.to === "edit" && <SoftwareEditor entry={task.entry} existing={all} onClose={close} />}
      {task?.to === "delete" && task.entry && <Deletion entry={task.entry} onClose={close} />}
    </Page>
  );
}

function Deletion({ entry, onClose }: { entry: Software; onClose: () => void }) {
  const { name = "", source } = entry;
  const remove = () => api.DELETE("/api/v1/software/{name}", { params: { path: { name } } });
  return (
    <ConfirmDeletion
      name={source === "added" ? name : `the changes to ${name}`}
      remove={remove}
      onClose={onClose}
    >
      {source === "added" ? "It leaves the catalogue." : "The shipped entry comes back."} No
      workload changes.
    </ConfirmDeletion>
  );
}

/** Left out on a server that counts none. */
function Licences() {
  const licences = useRead(["licenses"], (signal) => api.GET("/api/v1/licenses", { signal }), {
    live: true,
  });
  if (licences.isPending || licences.data?.total === 0) return null;
  return (
    <Section title="Licences">
      <Loaded query={licences}>
        {({ licenses }) => (
          <DataTable
            label="Licences"
            rows={licenses}
            rowKey={({ name }) => name}
            columns={[
              { title: "Name", cell: ({ name }) => name },
              { title: "In use", align: "right", width: 90, cell: ({ inUse }) => inUse },
              { title: "Total", align: "right", width: 90, cell: ({ total }) => total },
              {
                title: "Share in use",
                hideTitle: true,
                width: "30%",
                cell: ({ name, inUse, total }) => <Meter label={name} value={inUse} of={total} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
