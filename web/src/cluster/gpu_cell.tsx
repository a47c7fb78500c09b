import { Popover } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { useState } from "react";
import type { HeldGpu } from "../details/held_gpus";
import { bytesOf, formatBytes, formatNumber, formatPercent } from "../format/quantities";
import { Facts } from "../ui/figures";
import { Time } from "../ui/time";
import { cardStates, utilizationOf, type Card, type Node } from "./cards";
import classes from "./gpu_map.module.css";

function Hold({ hold, isPlaceholder }: { hold: HeldGpu; isPlaceholder: boolean }) {
  const { utilization, memory, memoryAllocated, watts, idleSince } = hold;
  const why = isPlaceholder ? "there is no card" : "nothing has measured it";
  const bound = memoryAllocated ? ` of ${formatBytes(memoryAllocated)}` : "";
  return (
    <div className={classes.hold}>
      <div>
        <Link to="/workloads" search={{ open: String(hold.workload), tab: "metrics" }}>
          {hold.name}
        </Link>{" "}
        <span className={classes.dim}>
          {hold.project} · {hold.user}
        </span>
      </div>
      <Facts
        items={[
          ["Share", hold.allocated < 1 && formatPercent(hold.allocated)],
          [
            "Utilisation",
            utilization === null ? `Not available: ${why}` : formatPercent(utilization / 100),
          ],
          ["Memory", memory && formatBytes(memory) + bound],
          ["Power", watts !== null && `${formatNumber(watts, 0)} W`],
          ["Last busy", idleSince && <Time at={idleSince} />],
        ]}
      />
    </div>
  );
}

function remarksOn({ gpu, share, holds, isExact }: Card, node: Node): string[] {
  const shown = holds.reduce((sum, { allocated }) => sum + allocated, 0);
  const isHidden = !gpu.foreignProcess && share - shown > 0.0005;
  return [
    gpu.placeholder && "A placeholder: it is configured, but no card was detected.",
    gpu.foreignProcess && "A process outside Drover is using it.",
    isHidden && "Work that you cannot see holds it.",
    !isExact && "The cluster picks the cards, so this may be any of the node's.",
    (node.drain ?? node.outage) && "Nothing new starts on this node.",
  ].flatMap((remark) => remark || []);
}

function About({ card, node }: { card: Card; node: Node }) {
  const { gpu } = card;
  const size = bytesOf(gpu.memory) > 0 && formatBytes(gpu.memory);
  return (
    <>
      <div className={classes.line}>
        <b>{card.isExact ? `GPU ${gpu.index}` : "One GPU"}</b>
        <span>{cardStates[card.state]}</span>
      </div>
      <div className={classes.dim}>
        {[gpu.model, size].filter(Boolean).join(" · ") || "Its model is not reported"}
      </div>
      {card.holds.map((hold) => (
        <Hold key={hold.pod} hold={hold} isPlaceholder={gpu.placeholder} />
      ))}
      {remarksOn(card, node).map((remark) => (
        <p key={remark}>{remark}</p>
      ))}
    </>
  );
}

interface Props {
  card: Card;
  node: Node;
  /** Then it has room for words. */
  isLarge: boolean;
  /** Tab stops at one cell of each node, and arrows lead to the rest. */
  isTabStop: boolean;
}

export function GpuCell({ card, node, isLarge, isTabStop }: Props) {
  const [isOpen, setOpen] = useState(false);
  const { gpu, state, share, holds } = card;
  const utilization = utilizationOf(card);
  const busy = utilization !== null && formatPercent(utilization / 100);
  const names = [...new Set(holds.map(({ name }) => name))].join(", ");
  const words = [cardStates[state], gpu.placeholder && "placeholder", names].filter(Boolean);
  return (
    <div
      className={classes.place}
      onMouseEnter={() => setOpen(true)}
      onMouseLeave={() => setOpen(false)}
      onFocus={() => setOpen(true)}
      onBlur={({ currentTarget, relatedTarget }) => setOpen(currentTarget.contains(relatedTarget))}
      onKeyDown={({ key, currentTarget }) => {
        if (key !== "Escape") return;
        currentTarget.querySelector("button")?.focus();
        setOpen(false);
      }}
    >
      <button
        type="button"
        className={classes.cell}
        data-state={state}
        data-placeholder={gpu.placeholder || undefined}
        tabIndex={isTabStop ? 0 : -1}
        aria-label={`GPU ${gpu.index}: ${words.join(", ")}`}
        aria-expanded={isOpen}
        onClick={() => setOpen(true)}
      >
        <span className={classes.fill} style={{ width: `${share * 100}%` }} />
        {isLarge && (
          <>
            <span className={classes.line}>
              <span>GPU {gpu.index}</span>
              {gpu.placeholder ? "Placeholder" : state === "idle" ? "Idle" : busy}
            </span>
            <span className={classes.holder}>{names || cardStates[state]}</span>
          </>
        )}
      </button>
      {/* Only while open, since a page may have thousands of cells. */}
      {isOpen && (
        <Popover opened withinPortal={false} withRoles={false} position="bottom-start" offset={0}>
          <Popover.Target>
            <span className={classes.anchor} />
          </Popover.Target>
          <Popover.Dropdown className={classes.about} role="note" aria-label="About the GPU">
            <About card={card} node={node} />
          </Popover.Dropdown>
        </Popover>
      )}
    </div>
  );
}
