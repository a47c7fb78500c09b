import { Popover } from "@mantine/core";
import { Info } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import type { Workload } from "../api/types";
import { formatDuration } from "../format/time";
import { PhaseStatus } from "../ui/status";
import { useNow } from "../ui/time";
import { CellButton } from "./cells";
import classes from "./cells.module.css";
import { briefOf } from "./reasons";

const Explanation = lazy(async () => ({ default: (await import("./explanation")).Explanation }));

/** It is only an estimate, so one unit will do. */
function Start({ at }: { at: string }) {
  const seconds = (Date.parse(at) - useNow()) / 1000;
  const unit = [86_400, 3600, 60].find((length) => seconds >= 1.5 * length);
  return unit ? ` · in ${formatDuration(Math.round(seconds / unit) * unit)}` : " · soon";
}

/** Its phase and reason, which open to the whole story. */
export function StatusCell({ workload }: { workload: Workload }) {
  const [story, setStory] = useState<"open" | "closed">();
  const isOpen = story === "open";
  const { phase, message, expectedStart } = workload;
  const brief = briefOf(workload);
  const isPlain = !brief && (!message || phase === "Running" || phase === "Completed");
  if (isPlain && !isOpen) {
    if (story) setStory(undefined);
    return <PhaseStatus phase={phase} />;
  }
  const button = (
    <CellButton
      title={message}
      aria-haspopup="dialog"
      autoFocus={story === "closed"}
      onClick={() => setStory(isOpen ? "closed" : "open")}
    >
      <PhaseStatus phase={phase} />
      {brief && (
        <span className={classes.brief}>
          {brief}
          {phase === "Pending" && expectedStart && <Start at={expectedStart} />}
        </span>
      )}
      <Info size={13} aria-hidden />
    </CellButton>
  );
  // A closed popover in every row would slow each sort and scroll.
  if (!isOpen) return button;
  return (
    <Popover opened onDismiss={() => setStory("closed")} position="bottom-start" trapFocus>
      <Popover.Target>{button}</Popover.Target>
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
