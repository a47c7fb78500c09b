import { Button, Menu, Text } from "@mantine/core";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useSecrets } from "../api/reads";
import { useUrlState } from "../shell/url_state";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { RowMenu } from "../ui/row_menu";
import { SearchBox } from "../ui/search_box";
import { Time } from "../ui/time";
import { ConfirmDeletion } from "./confirm_deletion";
import { OwnerName, ownerText, useKeptOwners } from "./owners";
import { SecretDialog, type Secret } from "./secret_dialog";
import { matching, NoMatch } from "./searching";

function remove({ name, project }: Secret) {
  return project
    ? api.DELETE("/api/v1/projects/{name}/secrets/{secret}", {
        params: { path: { name: project, secret: name } },
      })
    : api.DELETE("/api/v1/secrets/{name}", { params: { path: { name } } });
}

export function SecretsPage() {
  const secrets = useSecrets();
  const url = useUrlState();
  const sought = url.get("search") ?? "";
  const { self, projects, keeps } = useKeptOwners();
  const owners = [...self, ...projects];
  const [task, setTask] = useState<{ to: "set" | "delete"; secret?: Secret }>();
  const close = () => setTask(undefined);
  const all = secrets.data?.secrets ?? [];

  const create = owners.length > 0 && (
    <Button leftSection={<Plus size={14} />} onClick={() => setTask({ to: "set" })}>
      New secret
    </Button>
  );
  const search = (
    <SearchBox
      label="Search secrets"
      value={sought}
      onChange={(text) => url.set({ search: text }, { replace: true })}
    />
  );
  const menuOf = (secret: Secret) =>
    keeps(secret) && (
      <RowMenu name={secret.name}>
        <Menu.Item onClick={() => setTask({ to: "set", secret })}>Replace value</Menu.Item>
        <Menu.Item color="red" onClick={() => setTask({ to: "delete", secret })}>
          Delete
        </Menu.Item>
      </RowMenu>
    );
  const doomed = task?.to === "delete" && task.secret;

  return (
    <Page
      title="Secrets"
      actions={
        all.length > 0 && (
          <>
            {search}
            {create}
          </>
        )
      }
    >
      <Loaded query={secrets}>
        {() =>
          all.length === 0 ? (
            <Empty
              icon={KeyRound}
              title="No secrets yet"
              action={create}
              command="drover secret set hf-token"
            >
              A secret is a token, a key or a registry's password that a workload needs and its spec
              should not show.
            </Empty>
          ) : (
            <div>
              <DataTable
                label="Secrets"
                pageSize={100}
                rows={matching(all, sought, (secret) => [secret.name, secret.project])}
                rowKey={(secret) => `${ownerText(secret)}/${secret.name}`}
                empty={<NoMatch />}
                columns={[
                  {
                    title: "Name",
                    cell: ({ name }) => <code>{name}</code>,
                    sortBy: ({ name }) => name,
                  },
                  {
                    title: "Belongs to",
                    cell: (secret) => <OwnerName {...secret} />,
                    sortBy: ownerText,
                  },
                  {
                    title: "Changed",
                    cell: ({ updatedAt }) => <Time at={updatedAt} />,
                    sortBy: ({ updatedAt }) => updatedAt,
                  },
                  { title: "Changed by", cell: ({ updatedBy }) => updatedBy },
                  { title: "Actions", hideTitle: true, width: 50, cell: menuOf },
                ]}
              />
              <Text c="dimmed" size="xs" mt="xs">
                Values are never shown. A workload gets its owner's secret of a name, or else its
                project's, as a variable, a file or a registry's password.
              </Text>
            </div>
          )
        }
      </Loaded>
      {task?.to === "set" && (
        <SecretDialog secret={task.secret} owners={owners} existing={all} onClose={close} />
      )}
      {doomed && (
        <ConfirmDeletion name={doomed.name} remove={() => remove(doomed)} onClose={close}>
          Pods that are running keep its value. Later attempts that name it will fail.
        </ConfirmDeletion>
      )}
    </Page>
  );
}
