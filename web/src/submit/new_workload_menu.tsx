import { Button, Menu, Text } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { Fragment } from "react";
import { maySubmit, useCaller } from "../api/caller";
import { allKinds, kinds } from "./kinds";

/** Nothing, for those who may not submit. */
export function NewWorkloadMenu() {
  if (!maySubmit(useCaller())) return null;
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button leftSection={<Plus size={14} />}>New workload</Button>
      </Menu.Target>
      <Menu.Dropdown>
        {allKinds.map((kind) => {
          const { title, icon: Icon, text } = kinds[kind];
          return (
            <Fragment key={kind}>
              {kind === "yaml" && <Menu.Divider />}
              <Menu.Item
                leftSection={<Icon size={16} />}
                renderRoot={(props) => <Link {...props} to="/workloads/new" search={{ kind }} />}
              >
                <Text component="span" display="block" fw={500} lh={1.4}>
                  {title}
                </Text>
                <Text component="span" display="block" size="xs" c="dimmed">
                  {text}
                </Text>
              </Menu.Item>
            </Fragment>
          );
        })}
      </Menu.Dropdown>
    </Menu>
  );
}
