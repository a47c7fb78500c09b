import { Download, File, FileQuestion, FileSymlink, Folder } from "lucide-react";
import type { Schema } from "../api/types";
import { formatBytes } from "../format/quantities";
import { DataTable } from "../ui/data_table";
import { IconButton } from "../ui/icon_button";
import { Time } from "../ui/time";
import { FileLink } from "./file_link";
import { downloadFile } from "./file_view";
import classes from "./files.module.css";
import { shownName } from "./names";

type Entry = Schema<"FileEntry">;

const icons = { file: File, directory: Folder, link: FileSymlink, other: FileQuestion };

interface Props {
  id: string;
  /** Empty, or it ends in a slash. */
  folder: string;
  entries: readonly Entry[];
}

export function FolderTable({ id, folder, entries }: Props) {
  const isFolder = (entry: Entry) => entry.type === "directory";
  const nameOf = (entry: Entry) => {
    const Icon = icons[entry.type];
    const name = (
      <span className={classes.entry} data-type={entry.type}>
        <Icon size={15} aria-hidden />
        {shownName(entry.name)}
      </span>
    );
    const path = `${folder}${entry.name}${isFolder(entry) ? "/" : ""}`;
    return entry.type === "other" ? name : <FileLink path={path}>{name}</FileLink>;
  };
  return (
    <DataTable
      label="Files"
      pageSize={200}
      rows={entries.toSorted((one, other) => Number(isFolder(other)) - Number(isFolder(one)))}
      rowKey={({ name }) => name}
      columns={[
        { title: "Name", cell: nameOf, sortBy: ({ name }) => name },
        {
          title: "Size",
          align: "right",
          width: 1,
          cell: ({ type, size }) => (type === "file" ? formatBytes(size) : null),
          sortBy: ({ type, size }) => (type === "file" ? size : -1),
        },
        {
          title: "Changed",
          width: 1,
          cell: ({ modifiedAt }) => <Time at={modifiedAt} />,
          sortBy: ({ modifiedAt }) => modifiedAt,
        },
        {
          title: "Download",
          hideTitle: true,
          width: 1,
          cell: ({ type, name }) =>
            type === "file" && (
              <IconButton
                icon={Download}
                label={`Download ${shownName(name)}`}
                display="flex"
                onClick={() => downloadFile(id, folder + name)}
              />
            ),
        },
      ]}
    />
  );
}
