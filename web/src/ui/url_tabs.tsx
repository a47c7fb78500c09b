import { Stack, Tabs } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useUrlState } from "../shell/url_state";
import classes from "./url_tabs.module.css";

interface Tab {
  name: string;
  title: string;
  content: ReactNode;
}

/** A page's tabs, by the URL's `tab`. The rest of the query is the open tab's own. */
export function UrlTabs({ label, tabs }: { label: string; tabs: readonly [Tab, ...Tab[]] }) {
  const wanted = useUrlState().get("tab");
  const navigate = useNavigate();
  const open = tabs.find(({ name }) => name === wanted) ?? tabs[0];
  return (
    <Tabs
      className={classes.tabs}
      value={open.name}
      onChange={(tab) => void navigate({ to: ".", search: tab === tabs[0].name ? {} : { tab } })}
    >
      <div className={classes.scroller}>
        <Tabs.List aria-label={label} className={classes.list}>
          {tabs.map(({ name, title }) => (
            <Tabs.Tab key={name} value={name}>
              {title}
            </Tabs.Tab>
          ))}
        </Tabs.List>
      </div>
      {tabs.map(({ name, content }) => (
        <Tabs.Panel key={name} value={name} pt={20}>
          {name === open.name && <Stack gap={28}>{content}</Stack>}
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}
