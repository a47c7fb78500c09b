import { Button } from "@mantine/core";
import { useRef, useState } from "react";
import { api } from "../api/client";
import { queryText } from "../api/passes";
import { queryClient } from "../api/queries";
import { uploadOf } from "../api/upload";
import { counted } from "../format/quantities";
import { Meter } from "../ui/figures";
import { FormDialog } from "../ui/form_dialog";
import { notifyDone, notifyFailure } from "../ui/notify";
import classes from "./files.module.css";

/** Sends files to a folder, one at a time. `view` has their progress, and asks before any is replaced. */
export function useUploads(id: string, folder: string, existing: readonly { name: string }[]) {
  const [progress, setProgress] = useState<{ file: File; sent: number }>();
  const [doubted, setDoubted] = useState<File[]>();
  const queue = useRef(Promise.resolve());
  const stopper = useRef(new AbortController());

  const sendAll = async (files: File[], signal: AbortSignal) => {
    let done = 0;
    for (const file of files) {
      try {
        setProgress({ file, sent: 0 });
        await api.PUT("/api/v1/workloads/{id}/files/content", {
          params: { path: { id }, query: { path: folder + file.name } },
          querySerializer: queryText,
          signal,
          ...uploadOf(file, (sent) => setProgress({ file, sent })),
        });
        done++;
      } catch (error) {
        if (!signal.aborted) notifyFailure(error, `${file.name} was not uploaded`);
      }
    }
    setProgress(undefined);
    if (done > 0) notifyDone(`Uploaded ${counted(done, "file")}`);
    await queryClient.invalidateQueries({ queryKey: ["files"] });
  };
  const send = (files: File[]) => {
    const { signal } = stopper.current;
    setDoubted(undefined);
    queue.current = queue.current.then(() => sendAll(files, signal));
  };
  const cancel = () => {
    stopper.current.abort();
    stopper.current = new AbortController();
  };
  const taken = (files: File[]) =>
    files.map(({ name }) => name).filter((name) => existing.some((entry) => entry.name === name));

  const view = (
    <>
      {progress && (
        <div className={classes.upload}>
          <span>Uploading {progress.file.name}</span>
          <Meter label="Uploaded" value={progress.sent} of={progress.file.size} />
          <Button variant="subtle" color="gray" size="compact-xs" onClick={cancel}>
            Cancel
          </Button>
        </div>
      )}
      {doubted && (
        <FormDialog
          title={`Replace ${counted(taken(doubted).length, "file")}?`}
          action="Replace"
          danger
          change={{ isPending: false, error: null }}
          onSubmit={() => send(doubted)}
          onClose={() => setDoubted(undefined)}
        >
          <div>This folder already has {taken(doubted).join(", ")}.</div>
        </FormDialog>
      )}
    </>
  );
  return { view, add: (files: File[]) => (taken(files).length > 0 ? setDoubted : send)(files) };
}
