import { Button, CloseButton, Popover } from "@mantine/core";
import { ListFilter } from "lucide-react";
import { lazy, Suspense, useState, type ReactElement } from "react";
import { fields } from "./columns";
import { labelPrefix, operatorText, parseFilter, valuesText } from "./filters";
import classes from "./page.module.css";
import { isQuick } from "./phase_filter";
import type { View } from "./view";

const FilterForm = lazy(async () => ({ default: (await import("./filter_form")).FilterForm }));

interface EditorProps {
  view: View;
  /** The filter to replace. */
  text?: string;
  target: (toggle: () => void) => ReactElement;
}

function FilterEditor({ view: { filters, set }, text, target }: EditorProps) {
  const [isOpen, setOpen] = useState(false);
  const apply = (made: string) => {
    const all = text ? filters.map((each) => (each === text ? made : each)) : [...filters, made];
    set({ filter: [...new Set(all)] });
    setOpen(false);
  };
  return (
    <Popover opened={isOpen} onChange={setOpen} position="bottom-start" trapFocus returnFocus>
      <Popover.Target>{target(() => setOpen(!isOpen))}</Popover.Target>
      <Popover.Dropdown w={300} p="sm">
        <Suspense>
          <FilterForm initial={text ? parseFilter(text) : undefined} onApply={apply} />
        </Suspense>
      </Popover.Dropdown>
    </Popover>
  );
}

export function AddFilter({ view }: { view: View }) {
  return (
    <FilterEditor
      view={view}
      target={(toggle) => (
        <Button variant="default" leftSection={<ListFilter size={14} />} onClick={toggle}>
          Add filter
        </Button>
      )}
    />
  );
}

/** Its field, its condition and its values. What cannot be read is shown as it is. */
function wordsOf(text: string): [string, string, string] {
  const filter = parseFilter(text);
  if (!filter) return [text, "", ""];
  const known = fields.find(({ id }) => id === filter.field);
  return [
    known?.title ?? filter.field.replace(labelPrefix, "Label "),
    operatorText(filter.operator, known?.domain),
    valuesText(filter, known?.domain),
  ];
}

export function FilterChips({ view }: { view: View }) {
  const { filters, set } = view;
  const shown =
    filters.filter(isQuick).length > 1 ? filters : filters.filter((each) => !isQuick(each));
  if (shown.length === 0) return null;
  return (
    <div role="group" aria-label="Filters" className={classes.chips}>
      {[...new Set(shown)].map((text) => {
        const [title, condition, values] = wordsOf(text);
        return (
          <span key={text} className={classes.chip}>
            <FilterEditor
              view={view}
              text={text}
              target={(toggle) => (
                <button type="button" onClick={toggle}>
                  {title} <span>{condition}</span> {values}
                </button>
              )}
            />
            <CloseButton
              size={24}
              iconSize={14}
              aria-label={`Remove filter: ${title}`}
              onClick={() => set({ filter: filters.filter((each) => each !== text) })}
            />
          </span>
        );
      })}
      <Button
        variant="subtle"
        color="gray"
        c="dimmed"
        h={26}
        onClick={() => set({ filter: filters.filter((each) => !shown.includes(each)) })}
      >
        Clear filters
      </Button>
    </div>
  );
}
