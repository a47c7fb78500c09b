import { Link } from "@tanstack/react-router";
import type { Node, NodeProps } from "@xyflow/react";
import { Maximize2 } from "lucide-react";
import type { Schema } from "../api/types";
import { GpuMemory } from "../details/gpu_memory";
import { formatBytes, formatNumber } from "../format/quantities";
import { CopyButton } from "../ui/copy_button";
import { Nothing } from "../ui/data_table";
import { PhaseStatus } from "../ui/status";
import type { Holdings, Part } from "./parts";
import classes from "./structure.module.css";

export type PartNode = Node<
  { part: Part; workload: string; isSelected: boolean; onSelect?: (id: string) => void },
  "part"
>;
export type EndpointNode = Node<{ endpoint: Schema<"EndpointReport"> }, "endpoint">;

function Allocations({ holds }: { holds: Holdings }) {
  const amount = (count: number) => (count > 0 ? formatNumber(count, 3) : <Nothing />);
  return (
    <table className={classes.allocations} aria-label="Allocations">
      <thead>
        <tr>
          <td />
          <th scope="col">Compute</th>
          <th scope="col">Memory</th>
        </tr>
      </thead>
      <tbody>
        <tr>
          <th scope="row">GPU</th>
          <td>{amount(holds.gpus)}</td>
          <td>
            <GpuMemory bytes={holds.gpuMemory} />
          </td>
        </tr>
        <tr>
          <th scope="row">CPU</th>
          <td>{amount(holds.cpus)}</td>
          <td>{holds.memory > 0 ? formatBytes(holds.memory) : <Nothing />}</td>
        </tr>
      </tbody>
    </table>
  );
}

/** With `onSelect` it can be chosen; otherwise it leads to the view in which it can. */
export function PartCard({ data }: NodeProps<PartNode>) {
  const { part, workload, isSelected, onSelect } = data;
  const { id, kind, name, phase, holds, node, object } = part;
  const objectKind = object?.split("/")[0] ?? kind;
  const title = `${kind} ${name}`;
  return (
    <div
      className={classes.card}
      role="group"
      aria-label={title}
      data-selected={isSelected || undefined}
    >
      <div className={classes.line}>
        <span className={classes.dim} title={object}>
          {objectKind === kind ? kind : `${kind} · ${objectKind}`}
        </span>
        {phase && <PhaseStatus phase={phase} />}
      </div>
      <div className={classes.name} title={name} data-short={(!holds && !onSelect) || undefined}>
        {name}
      </div>
      {holds && (
        <>
          <Allocations holds={holds} />
          <div className={classes.foot}>
            {formatNumber(holds.runningPods)}/{formatNumber(holds.requestedPods)}{" "}
            {holds.requestedPods === 1 ? "pod" : "pods"}
            {node && <span title={node}> on {node}</span>}
          </div>
        </>
      )}
      {onSelect ? (
        <button
          type="button"
          className={classes.cover}
          aria-label={`Select ${title}`}
          aria-pressed={isSelected}
          title={name}
          onClick={() => onSelect(id)}
        />
      ) : (
        <Link
          to={`/workloads/${workload}/structure`}
          search={{ element: id }}
          className={`${classes.maximize} nopan`}
          aria-label="Maximize view"
          title="Maximize view"
        >
          <Maximize2 size={13} aria-hidden />
        </Link>
      )}
    </div>
  );
}

export function EndpointCard({ data: { endpoint } }: NodeProps<EndpointNode>) {
  return (
    <div className={classes.card} role="group" aria-label={`Endpoint ${endpoint.name}`}>
      <div className={classes.name} data-short>
        <span className={classes.dim}>Endpoint</span> {endpoint.name}
      </div>
      <code className={classes.url} title={endpoint.url}>
        {endpoint.url}
      </code>
      <div className={`${classes.copy} nopan`}>
        <CopyButton text={endpoint.url} label={`URL of ${endpoint.name}`} />
      </div>
    </div>
  );
}
