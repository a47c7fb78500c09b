import { Button, Popover, TextInput } from "@mantine/core";
import { Calendar, Check, ChevronDown } from "lucide-react";
import { useState, type FormEvent } from "react";
import { formatTime } from "../format/time";
import classes from "./metrics.module.css";
import { describePeriod, presets, spellPeriod, wholeLife, type Period } from "./period";

interface Props {
  period: Period;
  /** The times now on screen, from which a custom period starts. */
  shown: Period;
  /** With the period as the URL spells it. */
  onChange: (period: string | undefined) => void;
}

const fieldText = (time?: string) => (time ? formatTime(time).replace(" ", "T") : "");

function CustomPeriod({ period, shown, onChange }: Props) {
  const given = period.start ? period : shown;
  const [from, setFrom] = useState(fieldText(given.start));
  const [to, setTo] = useState(fieldText(given.end));
  const [errors, setErrors] = useState<{ from?: string; to?: string }>({});

  const apply = (event: FormEvent) => {
    event.preventDefault();
    const [start, end] = [Date.parse(from), to ? Date.parse(to) : undefined];
    if (!(start >= 0 && start < Date.now())) setErrors({ from: "Give a time in the past." });
    else if (end !== undefined && !(end > start)) setErrors({ to: "Give a time after the start." });
    else onChange(spellPeriod(start, end));
  };
  const field = { type: "datetime-local", step: 1, max: "2169-01-01T00:00" };
  return (
    <form className={classes.custom} onSubmit={apply} aria-label="Custom period">
      <TextInput
        {...field}
        label="From"
        value={from}
        error={errors.from}
        onChange={(event) => setFrom(event.currentTarget.value)}
      />
      <TextInput
        {...field}
        label="To"
        description="Leave it empty to follow the present."
        value={to}
        error={errors.to}
        onChange={(event) => setTo(event.currentTarget.value)}
      />
      <Button type="submit">Apply</Button>
    </form>
  );
}

export function PeriodPicker({ period, shown, onChange }: Props) {
  const [isOpen, setOpen] = useState(false);
  const choose = (text: string | undefined) => {
    setOpen(false);
    onChange(text);
  };
  const name = describePeriod(period);
  return (
    <Popover opened={isOpen} onChange={setOpen} position="bottom-start" trapFocus returnFocus>
      <Popover.Target>
        <Button
          variant="default"
          aria-label={`Period: ${name}`}
          leftSection={<Calendar size={14} />}
          rightSection={<ChevronDown size={14} />}
          onClick={() => setOpen(!isOpen)}
        >
          {name}
        </Button>
      </Popover.Target>
      <Popover.Dropdown className={classes.picker}>
        <div className={classes.presets}>
          {[[undefined, wholeLife] as const, ...presets].map(([since, title]) => (
            <button
              key={title}
              type="button"
              aria-pressed={title === name}
              data-autofocus={title === name || undefined}
              onClick={() => choose(since)}
            >
              {title}
              {title === name && <Check size={14} aria-hidden />}
            </button>
          ))}
        </div>
        <CustomPeriod period={period} shown={shown} onChange={choose} />
      </Popover.Dropdown>
    </Popover>
  );
}
