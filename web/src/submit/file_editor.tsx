import { useId, useRef } from "react";
import { useFileDrop } from "../ui/drop_zone";
import { verbatim } from "../ui/fields";
import { Prose } from "../ui/prose";
import classes from "./file_editor.module.css";

interface Props {
  label: string;
  text: string;
  placeholder: string;
  /** The line at fault, from 1, and what is wrong. */
  line?: number | null;
  error?: string;
  onChange: (text: string) => void;
  onFiles: (files: File[]) => void;
}

const lineHeight = 20;
const padding = 8;

/** Plain text with numbered lines. Tab leaves it, as it does any field. */
export function FileEditor({ label, text, placeholder, line, error, onChange, onFiles }: Props) {
  const errorId = useId();
  const gutter = useRef<HTMLDivElement>(null);
  const drop = useFileDrop(onFiles);
  const count = text.split("\n").length;
  const keepsCaret = useRef(false);

  // Whoever is sent here by an error finds the caret at its line.
  const goToLine = (area: HTMLTextAreaElement) => {
    if (!line || keepsCaret.current || area.selectionStart !== area.selectionEnd) return;
    const start = area.value.split("\n", line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    area.setSelectionRange(start, start);
    area.scrollTop = (line - 5) * lineHeight;
  };

  return (
    <div>
      <div className={classes.editor} {...drop}>
        <div className={classes.behind} ref={gutter} aria-hidden>
          {line && (
            <div className={classes.fault} style={{ top: padding + (line - 1) * lineHeight }} />
          )}
          <pre>{Array.from({ length: count }, (_, at) => at + 1).join("\n")}</pre>
        </div>
        <textarea
          {...verbatim}
          aria-label={label}
          aria-invalid={error !== undefined}
          aria-describedby={error && errorId}
          wrap="off"
          rows={Math.max(14, Math.min(count + 1, 26))}
          placeholder={placeholder}
          value={text}
          onChange={(event) => onChange(event.currentTarget.value)}
          onPointerDown={() => (keepsCaret.current = true)}
          onBlur={() => (keepsCaret.current = !document.hasFocus())}
          onFocus={(event) => goToLine(event.currentTarget)}
          onScroll={(event) => gutter.current?.scrollTo(0, event.currentTarget.scrollTop)}
        />
      </div>
      {error && (
        <div id={errorId} className={classes.error}>
          <Prose text={line ? `Line ${line}: ${error}` : error} />
        </div>
      )}
    </div>
  );
}
