import { Button } from "@mantine/core";
import { Binary, Download, File } from "lucide-react";
import { useEffect, useState } from "react";
import { api } from "../api/client";
import { download, queryText, targetOf } from "../api/passes";
import { useRead } from "../api/queries";
import type { Schema } from "../api/types";
import { formatBytes } from "../format/quantities";
import { fileSource } from "../logs/text_source";
import { TextViewer } from "../logs/text_viewer";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import classes from "./files.module.css";
import { savedName, shownName } from "./names";

const largestPicture = 16 << 20;
const sampleSize = 4096;
const pictureTypes = new Map([
  ...["png", "jpeg", "gif", "webp", "avif", "bmp"].map((type) => [type, type] as const),
  ["jpg", "jpeg"],
  ["svg", "svg+xml"],
]);

interface Props {
  id: string;
  path: string;
  entry: Schema<"FileEntry">;
  isLive: boolean;
}

export function downloadFile(id: string, path: string): void {
  download(targetOf(`/api/v1/workloads/${id}/files/content`, { path }), savedName(path));
}

/** `version` changes when it should be read again. */
function useFirstBytes({ id, path }: Props, length: number, version: unknown) {
  return useRead(
    ["file-start", id, path, length, version],
    (signal) =>
      api.GET("/api/v1/workloads/{id}/files/content", {
        params: { path: { id }, query: { path, length } },
        querySerializer: queryText,
        parseAs: "arrayBuffer",
        signal,
      }),
    { keepPrevious: true },
  );
}

function DownloadButton({ id, path }: Props) {
  return (
    <Button
      variant="default"
      leftSection={<Download size={14} />}
      onClick={() => downloadFile(id, path)}
    >
      Download
    </Button>
  );
}

function NotShown({ title, ...file }: Props & { title: string }) {
  return (
    <Empty icon={Binary} title={title} action={<DownloadButton {...file} />}>
      It has {formatBytes(file.entry.size)}, and cannot be shown here.
    </Empty>
  );
}

/** It needs another `key` for another file. */
export function FileView(file: Props) {
  const { name, size } = file.entry;
  const type = pictureTypes.get(/\.(\w+)$/.exec(name.toLowerCase())?.[1] ?? "");
  if (!type || size === 0) return <TextOrBinary {...file} />;
  if (size > largestPicture) return <NotShown {...file} title="A large image" />;
  return <Picture {...file} type={`image/${type}`} />;
}

/** A `data:` address has no origin, so even an SVG that is opened by itself cannot act as the console. */
function Picture({ type, ...file }: Props & { type: string }) {
  const content = useFirstBytes(file, largestPicture, file.entry.modifiedAt);
  const [address, setAddress] = useState("");
  const [broken, setBroken] = useState<string>();
  useEffect(() => {
    const reader = new FileReader();
    reader.onload = () => typeof reader.result === "string" && setAddress(reader.result);
    if (content.data) reader.readAsDataURL(new Blob([content.data], { type }));
    return () => reader.abort();
  }, [content.data, type]);
  if (broken === address) return <NotShown {...file} title="Not a valid image" />;
  return (
    <Loaded query={content}>
      {() => (
        <div className={classes.picture}>
          {address && (
            <img
              src={address}
              alt={shownName(file.entry.name)}
              onError={() => setBroken(address)}
            />
          )}
          <DownloadButton {...file} />
        </div>
      )}
    </Loaded>
  );
}

function TextOrBinary(file: Props) {
  const { id, path, entry, isLive } = file;
  const sample = useFirstBytes(file, sampleSize, entry.size > 0);
  const [{ source, wasLive }, setOpened] = useState({
    source: fileSource(id, path),
    wasLive: isLive,
  });
  // A resumed workload is followed afresh, but one that ends leaves the reader where they are.
  if (isLive !== wasLive) {
    setOpened({ source: isLive ? fileSource(id, path) : source, wasLive: isLive });
  }
  const isGrowing = isLive && Date.now() - Date.parse(entry.modifiedAt) < 60_000;
  return (
    <Loaded query={sample}>
      {(bytes) =>
        new Uint8Array(bytes).includes(0) ? (
          <NotShown {...file} title="A binary file" />
        ) : (
          <TextViewer
            noun="file"
            source={source}
            opensAt={isGrowing || /\.(log|out|err)$/.test(path) ? "end" : "start"}
            isLive={isLive}
            onDownload={() => downloadFile(id, path)}
            empty={
              <Empty icon={File} title="An empty file">
                {isLive && "What is written to it will appear here."}
              </Empty>
            }
          />
        )
      }
    </Loaded>
  );
}
