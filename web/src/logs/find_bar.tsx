import { ChevronDown, ChevronUp } from "lucide-react";
import { formatNumber } from "../format/quantities";
import { IconButton } from "../ui/icon_button";
import { SearchBox } from "../ui/search_box";
import type { TextSearch } from "./text_search";
import classes from "./text_viewer.module.css";

function standingOf({ sought, matches, current, isBusy, isComplete }: TextSearch): string {
  if (!sought) return "";
  if (current === undefined) return isBusy ? "Searching…" : "No matches";
  const place = formatNumber(matches.indexOf(current) + 1);
  return `${place} of ${formatNumber(matches.length)}${isComplete ? "" : "+"}`;
}

interface Props {
  label: string;
  value: string;
  search: TextSearch;
  onChange: (sought: string) => void;
}

export function FindBar({ label, value, search, onChange }: Props) {
  const isIdle = search.sought === "";
  return (
    <div className={classes.find}>
      <SearchBox
        label={label}
        value={value}
        onChange={onChange}
        w={undefined}
        className={classes.box}
        maxLength={250}
        onKeyDown={(event) => {
          if (event.key === "Enter" && !isIdle) search.step(event.shiftKey ? "back" : "onwards");
        }}
      />
      {!isIdle && (
        <>
          <IconButton icon={ChevronUp} label="Previous match" onClick={() => search.step("back")} />
          <IconButton
            icon={ChevronDown}
            label="Next match"
            onClick={() => search.step("onwards")}
          />
        </>
      )}
      <span className={classes.standing} role="status" aria-label="Matches">
        {search.error ? "" : standingOf(search)}
      </span>
    </div>
  );
}
