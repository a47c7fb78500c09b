import { Button, FileButton } from "@mantine/core";
import { Upload } from "lucide-react";
import { useRef, useState, type DragEvent } from "react";
import classes from "./drop_zone.module.css";
import { notifyFailure } from "./notify";

/** Props that make an element take dropped files. It has `data-over` while they are above it. */
export function useFileDrop(onFiles: (files: File[]) => void) {
  const [isOver, setOver] = useState(false);
  const hasFiles = (event: DragEvent) => event.dataTransfer.types.includes("Files");
  return {
    "data-over": isOver || undefined,
    onDragOver: (event: DragEvent) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      setOver(true);
    },
    onDragLeave: () => setOver(false),
    onDrop: (event: DragEvent) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      setOver(false);
      if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
        notifyFailure(new Error("a folder cannot be dropped; drop its files, or an archive of it"));
      } else {
        onFiles([...event.dataTransfer.files]);
      }
    },
  };
}

interface PickProps {
  /** On its button. */
  action: string;
  multiple?: boolean;
  onFiles: (files: File[]) => void;
}

export function PickFiles({ action, multiple = false, onFiles }: PickProps) {
  // Or else the same file, once mended, could not be picked again.
  const forget = useRef<() => void>(null);
  return (
    <FileButton
      multiple={multiple}
      resetRef={forget}
      onChange={(picked) => {
        onFiles([picked ?? []].flat());
        forget.current?.();
      }}
    >
      {(props) => (
        <Button variant="default" leftSection={<Upload size={14} />} {...props}>
          {action}
        </Button>
      )}
    </FileButton>
  );
}

/** `hint` goes on from the button's words, as in "or drop them here". */
export function DropZone({ hint, ...pick }: PickProps & { hint: string }) {
  const drop = useFileDrop((files) => pick.onFiles(pick.multiple ? files : files.slice(0, 1)));
  return (
    <div className={classes.zone} {...drop}>
      <PickFiles {...pick} />
      <span>{hint}</span>
    </div>
  );
}
