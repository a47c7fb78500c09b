import classes from "./code_block.module.css";
import { CopyButton } from "./copy_button";

/** A command or a few lines of a file, with a button named "Copy " and the label. */
export function CodeBlock({ text, label }: { text: string; label: string }) {
  return (
    <div className={classes.block} role="group" aria-label={label}>
      <pre>{text}</pre>
      <CopyButton text={text} label={label} />
    </div>
  );
}
