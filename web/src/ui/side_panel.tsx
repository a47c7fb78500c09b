import { useLocalStorage } from "@mantine/hooks";
import { useRef, useState, type ReactNode } from "react";
import classes from "./side_panel.module.css";

const least = 360;
/** What it leaves for its neighbour. side_panel.module.css has both too. */
const spared = 240;
const steps: Record<string, number> = { ArrowLeft: 32, ArrowRight: -32 };

interface Props {
  label: string;
  /** Under which the browser remembers its width. */
  storageKey: string;
  initialWidth: number;
  children: ReactNode;
}

/** A column at the right of a flex row, whose edge can be dragged. On a phone it fills the screen. */
export function SidePanel({ label, storageKey, initialWidth, children }: Props) {
  const panel = useRef<HTMLDivElement>(null);
  const [kept, keep] = useLocalStorage({
    key: `drover.${storageKey}`,
    defaultValue: initialWidth,
    getInitialValueInEffect: false,
  });
  const [dragged, setDragged] = useState<number>();
  const width = dragged ?? kept;
  const fitted = (wanted: number) => {
    const room = panel.current?.parentElement?.clientWidth ?? Infinity;
    return Math.round(Math.max(least, Math.min(wanted, room - spared)));
  };
  return (
    <div ref={panel} className={classes.panel} style={{ width }}>
      <div
        className={classes.edge}
        role="separator"
        tabIndex={0}
        aria-label={`Resize ${label}`}
        aria-orientation="vertical"
        aria-valuenow={width}
        aria-valuemin={least}
        aria-valuemax={window.innerWidth}
        data-dragged={dragged !== undefined || undefined}
        onPointerDown={(event) => {
          event.preventDefault();
          event.currentTarget.setPointerCapture(event.pointerId);
          setDragged(fitted(width));
        }}
        onPointerMove={({ clientX }) => {
          const right = panel.current?.getBoundingClientRect().right ?? 0;
          if (dragged !== undefined) setDragged(fitted(right - clientX));
        }}
        onLostPointerCapture={() => {
          keep(width);
          setDragged(undefined);
        }}
        onDoubleClick={() => keep(initialWidth)}
        onKeyDown={({ key }) => keep(fitted(fitted(width) + (steps[key] ?? 0)))}
      />
      {children}
    </div>
  );
}
