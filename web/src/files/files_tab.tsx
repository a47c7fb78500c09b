import { Button } from "@mantine/core";
import { Archive, FolderOpen } from "lucide-react";
import { useState, type ReactNode } from "react";
import { controls, useCaller } from "../api/caller";
import { api } from "../api/client";
import { download, queryText } from "../api/passes";
import { useRead } from "../api/queries";
import { workloadKey, type Workload } from "../api/types";
import type { TabProps } from "../details/tab_props";
import { formatNumber } from "../format/quantities";
import { shellLine } from "../format/shell";
import { ChoiceBar } from "../logs/choice_bar";
import { hasEnded, OwnersOnly } from "../logs/owners_only";
import { hasRuns, RunChoice } from "../logs/run_choice";
import { useUrlState } from "../shell/url_state";
import { PickFiles, useFileDrop } from "../ui/drop_zone";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { SearchBox } from "../ui/search_box";
import { Callout } from "../ui/status";
import { Breadcrumbs } from "./file_link";
import { FileView } from "./file_view";
import classes from "./files.module.css";
import { FolderTable } from "./folder_table";
import { partsOfPath, shownName } from "./names";
import { useUploads } from "./use_uploads";

const shared = { value: "shared", label: "Shared files" };
const fewEntries = 20;

export function FilesTab({ workload }: TabProps) {
  const url = useUrlState();
  const isSweep = hasRuns(workload) && workload.sweep !== null;
  const run = isSweep ? /^\d+$/.exec(url.get("run") ?? "")?.[0] : undefined;
  const id = run ? `${workload.id}_${run}` : workloadKey(workload);
  const choose = (chosen: string) =>
    url.set({ run: chosen === shared.value ? undefined : chosen, pod: undefined, path: undefined });
  const saveAll = () =>
    download(
      `/api/v1/workloads/${workload.id}/outputs`,
      `${workload.name.slice(0, 64)}_outputs.tar`,
    );
  return (
    <OwnersOnly workload={workload} deed="see its files">
      <Directory key={id} id={id} workload={workload} path={url.get("path") ?? ""}>
        {isSweep && (
          <ChoiceBar>
            <RunChoice
              workload={workload}
              value={run ?? shared.value}
              other={shared}
              onChange={choose}
            />
            <Button
              variant="default"
              ml="auto"
              leftSection={<Archive size={14} />}
              onClick={saveAll}
            >
              Download all outputs
            </Button>
          </ChoiceBar>
        )}
      </Directory>
    </OwnersOnly>
  );
}

interface Props {
  id: string;
  workload: Workload;
  path: string;
  /** What comes above it. */
  children: ReactNode;
}

function Directory({ id, workload, path: asked, children }: Props) {
  const parts = partsOfPath(asked);
  const path = parts.join("/");
  const folder = path && `${path}/`;
  const isLive = !hasEnded(workload.phase);
  const listing = useRead(
    ["files", id, path],
    (signal) =>
      api.GET("/api/v1/workloads/{id}/files", {
        params: { path: { id }, query: { path, limit: 10_000 } },
        querySerializer: queryText,
        signal,
      }),
    { live: isLive && 4000 },
  );
  const { files: entries = [], total = 0 } = listing.data ?? {};
  // The list of a file is that file alone. Only the slash tells it from a folder with one of its name.
  const file = entries.find(
    ({ name, type }) =>
      total === 1 && !asked.endsWith("/") && name === parts.at(-1) && type !== "directory",
  );
  const isFolder = listing.data !== undefined && !file;

  const mayUpload = controls(useCaller(), workload);
  const uploads = useUploads(id, folder, entries);
  const drop = useFileDrop(uploads.add);
  const [filter, setFilter] = useState({ path, text: "" });
  const sought = filter.path === path ? filter.text : "";
  const found = entries.filter(({ name }) => name.toLowerCase().includes(sought.toLowerCase()));

  return (
    <>
      {children}
      <ChoiceBar>
        <Breadcrumbs path={path} />
        {isFolder && (total > fewEntries || sought) && (
          <SearchBox
            label="Filter by name"
            w={140}
            value={sought}
            onChange={(text) => setFilter({ path, text })}
          />
        )}
        {isFolder && mayUpload && <PickFiles action="Upload" multiple onFiles={uploads.add} />}
      </ChoiceBar>
      {uploads.view}
      <Loaded query={listing}>
        {() =>
          file ? (
            <FileView key={path} id={id} path={path} entry={file} isLive={isLive} />
          ) : (
            <div className={classes.folder} {...(mayUpload && drop)}>
              {total > entries.length && (
                <Callout>
                  These are the first {formatNumber(entries.length)} of {formatNumber(total)}.
                </Callout>
              )}
              {found.length > 0 ? (
                <FolderTable key={path} id={id} folder={folder} entries={found} />
              ) : total > 0 ? (
                <Empty icon={FolderOpen} title="No name matches" />
              ) : (
                <Empty
                  icon={FolderOpen}
                  title="No files here"
                  command={
                    mayUpload
                      ? shellLine(["drover", "cp", "FILE", `${id}:${shownName(folder)}`])
                      : undefined
                  }
                >
                  What the workload writes here will appear.{" "}
                  {mayUpload && "Drop files to upload them."}
                </Empty>
              )}
            </div>
          )
        }
      </Loaded>
    </>
  );
}
