import { Popover } from "@mantine/core";
import { Info } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import type { Workload } from "../api/types";
import { formatRelative } from "../format/time";
import { PhaseStatus } from "../ui/status";
import { useNow } from "../ui/time";
import { CellButton } from "./cells";
import classes from "./cells.module.css";
import { briefOf } from "./reasons";

const Explanation = lazy(async () => ({ default: (await import("./explanation")).Explanation }));

function Start({ at }: { at: string }) {
  const now = useNow();
  return `, ${formatRelative(Math.max(Date.parse(at), now + 5000), now)}`;
}

/** Its phase and reason, which open to the whole story. */
export function StatusCell({ workload }: { workload: Workload }) {
  const [isOpen, setOpen] = useState(false);
  const { phase, message, expectedStart } = workload;
  const brief = briefOf(workload);
  const isPlain = !brief && (!message || phase === "Running" || phase === "Completed");
  if (isPlain && !isOpen) return <PhaseStatus phase={phase} />;
  return (
    <Popover opened={isOpen} onChange={setOpen} position="bottom-start" trapFocus returnFocus>
      <Popover.Target>
        <CellButton title={message} onClick={() => setOpen(!isOpen)}>
          <PhaseStatus phase={phase} />
          {brief && (
            <span className={classes.brief}>
              {brief}
              {phase === "Pending" && expectedStart && <Start at={expectedStart} />}
            </span>
          )}
          <Info size={13} aria-hidden />
        </CellButton>
      </Popover.Target>
      <Popover.Dropdown w={440} maw="calc(100vw - 16px)" mah="70dvh" style={{ overflowY: "auto" }}>
        <div tabIndex={-1} data-autofocus style={{ outline: "none" }}>
          <Suspense fallback={message}>
            <Explanation workload={workload} />
          </Suspense>
        </div>
      </Popover.Dropdown>
    </Popover>
  );
}
