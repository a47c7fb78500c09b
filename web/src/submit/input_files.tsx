import { Button, Input, Text } from "@mantine/core";
import { useEffect, useRef, useState, type ReactNode } from "react";
import { api, dataOf } from "../api/client";
import { explain } from "../api/errors";
import { uploadOf } from "../api/upload";
import { formatBytes } from "../format/quantities";
import { errorOf, orNothing, type Binding } from "../ui/binding";
import { DropZone } from "../ui/drop_zone";
import { FieldError } from "../ui/fields";
import { Meter } from "../ui/figures";
import { Prose } from "../ui/prose";
import { freshKey } from "./draft";
import { FileList, FileRow } from "./file_list";
import { isProgram } from "./file_text";

interface Transfer {
  key: string;
  file: File;
  sent: number;
  error?: unknown;
  control: AbortController;
}

/** Of a path, or of what an upload returned, which is "upload:ID/NAME". */
export function baseName(path: string): string {
  return path.replace(/\/+$/, "").replace(/^.*\//s, "");
}

/** Files go to the server as soon as they are chosen. One replaces any other of its name. */
export function useUploads(inputs: Pick<Binding<string[]>, "update">) {
  const [transfers, setTransfers] = useState<Transfer[]>([]);
  const controls = useRef<AbortController[]>([]);
  useEffect(() => () => controls.current.forEach((control) => control.abort()), []);

  const drop = ({ key, control }: Transfer) => {
    control.abort();
    setTransfers((all) => all.filter((each) => each.key !== key));
  };
  const start = async (file: File) => {
    const transfer = { key: freshKey(), file, sent: 0, control: new AbortController() };
    const note = (news: Partial<Transfer>) =>
      setTransfers((all) =>
        all.map((each) => (each.key === transfer.key ? { ...each, ...news } : each)),
      );
    controls.current.push(transfer.control);
    setTransfers((all) => [...all, transfer]);
    try {
      const { input } = await dataOf(
        api.POST("/api/v1/uploads", {
          params: { query: { name: file.name, executable: await isProgram(file) } },
          signal: transfer.control.signal,
          ...uploadOf(file, (sent) => note({ sent })),
        }),
      );
      inputs.update((all) => [
        ...(all ?? []).filter((old) => baseName(old) !== baseName(input)),
        input,
      ]);
      drop(transfer);
    } catch (error) {
      note({ error });
    }
  };
  return {
    transfers,
    isBusy: transfers.some(({ error }) => error === undefined),
    start: (files: File[]) => files.forEach((file) => void start(file)),
    drop,
  };
}

type Uploads = ReturnType<typeof useUploads>;

function TransferRow({ transfer, uploads }: { transfer: Transfer; uploads: Uploads }) {
  const { file, sent, error } = transfer;
  const retry = () => {
    uploads.drop(transfer);
    uploads.start([file]);
  };
  return (
    <FileRow name={file.name} onRemove={() => uploads.drop(transfer)}>
      {error === undefined ? (
        <>
          <Text c="dimmed">
            {formatBytes(sent)} of {formatBytes(file.size)}
          </Text>
          <div style={{ width: 80 }}>
            <Meter label={`Uploading ${file.name}`} value={sent} of={file.size} />
          </div>
        </>
      ) : (
        <>
          <Text role="alert" size="xs" c="var(--bad)" flex={2}>
            <Prose text={explain(error)} />
          </Text>
          <Button variant="default" data-unsendable onClick={retry}>
            Try again
          </Button>
        </>
      )}
    </FileRow>
  );
}

interface Props {
  bind: Binding<string[]>;
  uploads: Uploads;
  /** In place of uploading them all. */
  onFiles?: (files: File[]) => void;
  /** Further rows. */
  children?: ReactNode[];
}

export function InputFiles({ bind, uploads, onFiles = uploads.start, children }: Props) {
  const inputs = bind.value ?? [];
  return (
    <Input.Wrapper label="Files" labelElement="div">
      <DropZone
        action="Choose files"
        hint="or drop them here. They go in its directory, and archives are unpacked."
        multiple
        onFiles={onFiles}
      />
      <FileList label="Files">
        {children}
        {inputs.map((input) => (
          <FileRow
            key={input}
            name={baseName(input)}
            onRemove={() => bind.set(orNothing(inputs.filter((each) => each !== input)))}
          />
        ))}
        {uploads.transfers.map((transfer) => (
          <TransferRow key={transfer.key} transfer={transfer} uploads={uploads} />
        ))}
      </FileList>
      <FieldError>{errorOf(bind)}</FieldError>
    </Input.Wrapper>
  );
}
