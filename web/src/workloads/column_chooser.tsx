import { Button, Checkbox, Popover } from "@mantine/core";
import { Columns3 } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../ui/icon_button";
import { columns } from "./columns";
import classes from "./page.module.css";
import type { View } from "./view";

export function ColumnChooser({ view: { shown, show } }: { view: View }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <Popover opened={isOpen} onChange={setOpen} position="bottom-end" trapFocus returnFocus>
      <Popover.Target>
        <IconButton
          icon={Columns3}
          label="Columns"
          variant="default"
          size={30}
          onClick={() => setOpen(!isOpen)}
        />
      </Popover.Target>
      <Popover.Dropdown p={0}>
        <div className={classes.columns}>
          {columns.map(({ id, title }) => (
            <Checkbox
              key={id}
              label={title}
              disabled={id === "name"}
              checked={shown.includes(id)}
              onChange={() =>
                show(shown.includes(id) ? shown.filter((each) => each !== id) : [...shown, id])
              }
            />
          ))}
        </div>
        <div className={classes.columnsFoot}>
          <Button variant="default" onClick={() => show(columns.map(({ id }) => id))}>
            Show all
          </Button>
          <Button variant="default" onClick={() => show(undefined)}>
            Reset
          </Button>
        </div>
      </Popover.Dropdown>
    </Popover>
  );
}
