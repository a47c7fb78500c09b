import { Menu } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { Download, Ellipsis, PanelRightClose, PanelRightOpen, RefreshCw } from "lucide-react";
import { useRef, useState } from "react";
import { download, targetOf } from "../api/passes";
import { queryClient } from "../api/queries";
import { IconButton } from "../ui/icon_button";
import { SearchBox } from "../ui/search_box";
import { ColumnChooser } from "./column_chooser";
import { columns } from "./columns";
import { AddFilter } from "./filter_chips";
import classes from "./page.module.css";
import { PhaseFilter } from "./phase_filter";
import { isSpokenFor } from "./table_keys";
import type { View } from "./view";

const boxed = { variant: "default", size: 30 };

function Refresh() {
  const [isBusy, setBusy] = useState(false);
  const refresh = () => {
    setBusy(true);
    void queryClient.invalidateQueries().finally(() => setBusy(false));
  };
  const className = isBusy ? classes.turning : undefined;
  return (
    <IconButton
      {...boxed}
      icon={RefreshCw}
      label="Refresh"
      className={className}
      onClick={refresh}
    />
  );
}

function More({ view: { query, shown } }: { view: View }) {
  const item = (title: string, chosen: typeof columns) => {
    const names = chosen.flatMap(({ id, csv }) => csv ?? id).join(",");
    const target = targetOf("/api/v1/workloads.csv", { ...query, columns: names });
    return (
      <Menu.Item
        leftSection={<Download size={14} />}
        onClick={() => download(target, "workloads.csv")}
      >
        {title}
      </Menu.Item>
    );
  };
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <IconButton {...boxed} icon={Ellipsis} label="More" />
      </Menu.Target>
      <Menu.Dropdown>
        {item(
          "Download as CSV",
          columns.filter(({ id }) => shown.includes(id)),
        )}
        {item("Download with every column", columns)}
      </Menu.Dropdown>
    </Menu>
  );
}

interface Props {
  view: View;
  /** The workload whose details would be shown. */
  current: number | undefined;
  onLeaveSearch: () => void;
}

export function Toolbar({ view, current, onLeaveSearch }: Props) {
  const search = useRef<HTMLInputElement>(null);
  useWindowEvent("keydown", (event) => {
    if (event.key !== "/" || isSpokenFor(event)) return;
    event.preventDefault();
    search.current?.focus();
    search.current?.select();
  });
  return (
    <div className={classes.toolbar}>
      <PhaseFilter view={view} />
      <div className={classes.tools}>
        <SearchBox
          ref={search}
          label="Search workloads"
          placeholder="Search"
          className={classes.search}
          w="auto"
          value={view.search}
          onChange={(text) => view.set({ search: text }, { replace: view.search !== "" })}
          onKeyDown={({ key, currentTarget }) => {
            const isDone = key === "Escape" && currentTarget.value === "";
            if (isDone || key === "Enter" || key === "ArrowDown") onLeaveSearch();
          }}
        />
        <AddFilter view={view} />
        <ColumnChooser view={view} />
        <Refresh />
        <More view={view} />
        <IconButton
          {...boxed}
          visibleFrom="sm"
          icon={view.opened ? PanelRightClose : PanelRightOpen}
          label={view.opened ? "Hide details" : "Show details"}
          disabled={!view.opened && current === undefined}
          onClick={() => view.open(view.opened ? undefined : current)}
        />
      </div>
    </div>
  );
}
