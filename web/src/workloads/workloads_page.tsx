import { useLocation } from "@tanstack/react-router";
import { X } from "lucide-react";
import { lazy, Suspense, useCallback, useEffect, useRef, useState } from "react";
import type { Workload } from "../api/types";
import { useEscape } from "../details/use_escape";
import { formatNumber } from "../format/quantities";
import { NewWorkloadMenu } from "../submit/new_workload_menu";
import { Loading } from "../ui/empty";
import { IconButton } from "../ui/icon_button";
import { Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { SidePanel } from "../ui/side_panel";
import { WorkloadActions } from "./actions";
import { ShowPart, type Part } from "./cells";
import { useCursor } from "./cursor";
import { FilterChips } from "./filter_chips";
import { NoWorkloads } from "./no_workloads";
import classes from "./page.module.css";
import { useStretch } from "./rows";
import { useSelection, type Selection } from "./selection";
import { WorkloadsTable } from "./table";
import { Toolbar } from "./toolbar";
import { useView } from "./view";

const DetailsPane = lazy(async () => ({
  default: (await import("../details/details_pane")).DetailsPane,
}));
const PartsDialog = lazy(async () => ({ default: (await import("./parts_dialog")).PartsDialog }));

function SelectionBar({ selection: { workloads, remove, clear } }: { selection: Selection }) {
  if (workloads.length === 0) return null;
  return (
    <div role="group" aria-label="Selection" className={classes.selection}>
      <span role="status">{formatNumber(workloads.length)} selected</span>
      <WorkloadActions workloads={workloads} onDeleted={remove} />
      <IconButton icon={X} label="Clear the selection" onClick={clear} />
    </div>
  );
}

export function WorkloadsPage() {
  const view = useView();
  const [list, onScroll] = useStretch(view.query);
  const selection = useSelection(view.query, list.data);
  const cursor = useCursor(list.data);
  const grid = useRef<HTMLDivElement>(null);
  const focusTable = () => grid.current?.focus({ preventScroll: true });
  const [peek, setPeek] = useState<{ workload: Workload; part: Part }>();
  const showPart = useCallback((workload: Workload, part: Part) => setPeek({ workload, part }), []);
  // A link in the dialog leads to the pane behind it.
  const address = useLocation({ select: ({ href }) => href });
  useEffect(() => setPeek(undefined), [address]);

  const closePane = () => {
    view.open(undefined);
    // On a phone the table is hidden until the pane has gone.
    requestAnimationFrame(focusTable);
  };
  // The pane has the first Escape.
  useEscape(() => view.opened || selection.clear());

  const [selected] = selection.workloads;
  const current = selection.workloads.length === 1 ? selected : (cursor.workload ?? selected);
  return (
    <Page
      fill
      title="Workloads"
      note={list.data && formatNumber(list.data.total)}
      actions={
        <>
          <SelectionBar selection={selection} />
          <NewWorkloadMenu />
        </>
      }
    >
      <div className={classes.column} data-covered={view.opened ? true : undefined}>
        <Toolbar
          view={view}
          current={(current ?? list.data?.workloads[0])?.id}
          onLeaveSearch={focusTable}
        />
        <FilterChips view={view} />
        <div className={classes.beside}>
          <div className={classes.column}>
            <ShowPart value={showPart}>
              <Loaded query={list}>
                {(stretch) =>
                  stretch.total > 0 ? (
                    <WorkloadsTable
                      view={view}
                      stretch={stretch}
                      isStale={stretch.key !== JSON.stringify(view.query)}
                      selection={selection}
                      cursor={cursor}
                      gridRef={grid}
                      onScroll={onScroll}
                    />
                  ) : list.isPlaceholderData ? (
                    <Loading />
                  ) : (
                    <NoWorkloads view={view} />
                  )
                }
              </Loaded>
            </ShowPart>
          </div>
          {view.opened && (
            <SidePanel label="details" storageKey="workloads.pane" initialWidth={680}>
              <Suspense fallback={<Loading />}>
                <DetailsPane id={view.opened} onClose={closePane} />
              </Suspense>
            </SidePanel>
          )}
        </div>
      </div>
      <Suspense>
        {peek && (
          <PartsDialog
            workload={peek.workload}
            part={peek.part}
            onClose={() => setPeek(undefined)}
          />
        )}
      </Suspense>
    </Page>
  );
}
