import { formatBytes } from "../format/quantities";
import { Nothing } from "../ui/data_table";
import classes from "./details.module.css";

/** Null stands for cards of unknown size. */
export function GpuMemory({ bytes }: { bytes: number | string | null | undefined }) {
  if (bytes !== null) return bytes && bytes !== "0B" ? formatBytes(bytes) : <Nothing />;
  return (
    <span className={classes.dim} title="The size of its cards is not known">
      not available
    </span>
  );
}
