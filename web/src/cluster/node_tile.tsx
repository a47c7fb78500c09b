import { Menu } from "@mantine/core";
import { useState, type KeyboardEvent } from "react";
import { api } from "../api/client";
import { useChange } from "../api/queries";
import { bytesOf, formatBytes, formatNumber } from "../format/quantities";
import { Meter } from "../ui/figures";
import { RowMenu } from "../ui/row_menu";
import { Tag } from "../ui/status";
import { Time } from "../ui/time";
import type { Card, Node } from "./cards";
import { DrainDialog } from "./drain_dialog";
import { GpuCell } from "./gpu_cell";
import classes from "./gpu_map.module.css";

function stepAmongCells(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  const cells = [...event.currentTarget.querySelectorAll("button")];
  const place = cells.findIndex((cell) => cell === event.target);
  if (!step || place < 0) return;
  event.preventDefault();
  cells[place + step]?.focus();
}

function Drainer({ node }: { node: Node }) {
  const { name } = node;
  const [isAsking, setAsking] = useState(false);
  const undrain = useChange(
    () => api.POST("/api/v1/nodes/{name}/undrain", { params: { path: { name } } }),
    { done: `${name} takes work again` },
  );
  return (
    <>
      <RowMenu name={name}>
        {node.drain ? (
          <Menu.Item onClick={() => undrain.mutate()}>Undrain</Menu.Item>
        ) : (
          <Menu.Item onClick={() => setAsking(true)}>Drain</Menu.Item>
        )}
      </RowMenu>
      {isAsking && <DrainDialog name={name} onClose={() => setAsking(false)} />}
    </>
  );
}

interface Props {
  node: Node;
  cards: Card[];
  isLarge: boolean;
  mayDrain: boolean;
}

export function NodeTile({ node, cards, isLarge, mayDrain }: Props) {
  const { name, capacity, allocated, drain, outage } = node;
  const models = [...new Set(node.gpus.map(({ model }) => model))].filter(Boolean).join(", ");
  return (
    <div className={classes.node} role="group" aria-label={`Node ${name}`}>
      <div className={classes.head}>
        <h3 title={name}>{name}</h3>
        <span className={classes.model} title={models}>
          {[models, node.state].filter(Boolean).join(" · ")}
        </span>
        {drain ? <Tag tone="wait">Drained</Tag> : outage && <Tag tone="bad">Unavailable</Tag>}
        {mayDrain && <Drainer node={node} />}
      </div>
      {cards.length > 0 && (
        <div className={classes.cells} role="toolbar" aria-label="GPUs" onKeyDown={stepAmongCells}>
          {cards.map((card, place) => (
            <GpuCell
              key={card.gpu.index}
              card={card}
              node={node}
              isLarge={isLarge}
              isTabStop={place === 0}
            />
          ))}
        </div>
      )}
      <div className={classes.meters}>
        <span>CPUs</span>
        <Meter label="CPUs allocated" value={allocated.cpus} of={capacity.cpus} />
        <span>
          {formatNumber(allocated.cpus)} / {formatNumber(capacity.cpus)}
        </span>
        <span>Memory</span>
        <Meter
          label="Memory allocated"
          value={bytesOf(allocated.memory)}
          of={bytesOf(capacity.memory)}
        />
        <span>
          {formatBytes(allocated.memory)} / {formatBytes(capacity.memory)}
        </span>
      </div>
      {drain && (
        <p className={classes.remark}>
          Drained by {drain.user} <Time at={drain.since} />
          {drain.reason && `: ${drain.reason}`}
        </p>
      )}
      {outage && <p className={classes.remark}>{outage}</p>}
    </div>
  );
}
