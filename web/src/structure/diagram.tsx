import "@xyflow/react/dist/base.css";

import { useElementSize } from "@mantine/hooks";
import { Panel, ReactFlow, ReactFlowProvider, useReactFlow, ViewportPortal } from "@xyflow/react";
import { Minus, Plus, Scan } from "lucide-react";
import { useEffect, useMemo, useRef, type FocusEvent } from "react";
import { sentence } from "../api/errors";
import type { Schema } from "../api/types";
import { IconButton } from "../ui/icon_button";
import { Prose } from "../ui/prose";
import { Callout } from "../ui/status";
import { EndpointCard, PartCard, type EndpointNode, type PartNode } from "./cards";
import { layOut, type Box, type Layout } from "./layout";
import type { Part } from "./parts";
import classes from "./structure.module.css";

interface Props {
  /** Such as "12". */
  workload: string;
  structure: Schema<"Structure">;
  root: Part;
  selected?: string;
  onSelect?: (id: string) => void;
}

interface Size {
  width: number;
  height: number;
}

const nodeTypes = { part: PartCard, endpoint: EndpointCard };
const margin = 16;

/** Smaller than this, the cards are hard to read. */
const legibleZoom = 0.8;

/** The whole width, from the top. The height too, if that is still legible. */
function openingView(layout: Layout, { width, height }: Size) {
  const zoom = Math.min(
    1,
    (width - 2 * margin) / layout.width,
    Math.max(legibleZoom, (height - 3 * margin) / layout.height),
  );
  return { zoom, x: Math.round((width - layout.width * zoom) / 2), y: margin };
}

function Flow({ workload, structure, root, selected, onSelect, width, height }: Props & Size) {
  const flow = useReactFlow();
  const { endpoints } = structure;
  const room = Math.floor((width - 2 * margin) / legibleZoom);
  const layout = useMemo(() => layOut(root, endpoints.length, room), [root, endpoints, room]);
  const nodes = useMemo(() => {
    const placed = ({ x, y, width, height }: Box) => ({ position: { x, y }, width, height });
    const parts = layout.cards.map(({ part, ...box }): PartNode => {
      const data = { part, workload, onSelect, isSelected: part.id === selected };
      return { id: part.id, type: "part", data, ...placed(box) };
    });
    const doors = endpoints.flatMap((endpoint, place): EndpointNode[] => {
      const box = layout.endpoints[place];
      const id = `endpoint:${place}`;
      return box ? [{ id, type: "endpoint", data: { endpoint }, ...placed(box) }] : [];
    });
    return [...parts.slice(0, 1), ...doors, ...parts.slice(1)];
  }, [layout, endpoints, workload, selected, onSelect]);

  // The view follows the diagram's shape until the reader has moved it.
  const isMoved = useRef(false);
  const opening = openingView(layout, { width, height });
  const { x, y, zoom } = opening;
  useEffect(() => {
    if (!isMoved.current) void flow.setViewport({ x, y, zoom });
  }, [flow, x, y, zoom]);
  const moving = (move: () => Promise<boolean>) => () => {
    isMoved.current = true;
    void move();
  };

  const reveal = (id?: string | null) => {
    const box = flow.getNodesBounds(nodes.filter((node) => node.id === id));
    const view = flow.getViewport();
    const shift = (from: number, length: number, offset: number, limit: number) => {
      const [start, end] = [from * view.zoom + offset, (from + length) * view.zoom + offset];
      return start >= 0 && end <= limit ? offset : offset + (limit - start - end) / 2;
    };
    const next = {
      x: shift(box.x, box.width, view.x, width),
      y: shift(box.y, box.height, view.y, height),
    };
    if (box.width === 0 || (next.x === view.x && next.y === view.y)) return;
    moving(() => flow.setViewport({ ...view, ...next }))();
  };
  const revealed = useRef<string>(undefined);
  useEffect(() => {
    if (!flow.viewportInitialized || revealed.current === selected) return;
    revealed.current = selected;
    reveal(selected);
  });
  const revealFocus = ({ target }: FocusEvent) => {
    if (!target.matches(":focus-visible")) return;
    reveal(target.closest(".react-flow__node")?.getAttribute("data-id"));
  };

  const whole = { x: 0, y: 0, width: layout.width, height: layout.height };
  return (
    <ReactFlow
      aria-label="Structure diagram"
      nodes={nodes}
      nodeTypes={nodeTypes}
      defaultViewport={opening}
      minZoom={0.05}
      maxZoom={1.5}
      panOnScroll
      zoomOnDoubleClick={false}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      elementsSelectable={false}
      disableKeyboardA11y
      // These listen on the whole page, where they would take keys from buttons.
      deleteKeyCode={null}
      selectionKeyCode={null}
      multiSelectionKeyCode={null}
      panActivationKeyCode={null}
      onMove={(event) => (isMoved.current ||= event !== null)}
      onFocus={revealFocus}
    >
      <ViewportPortal>
        <svg className={classes.lines} aria-hidden>
          <path d={layout.lines} />
        </svg>
      </ViewportPortal>
      <Panel position="bottom-left" className={classes.controls}>
        <IconButton icon={Plus} label="Zoom in" onClick={moving(flow.zoomIn)} />
        <IconButton icon={Minus} label="Zoom out" onClick={moving(flow.zoomOut)} />
        <IconButton icon={Scan} label="Show all" onClick={moving(() => flow.fitBounds(whole))} />
      </Panel>
    </ReactFlow>
  );
}

export function Diagram(props: Props) {
  const { ref, width, height } = useElementSize<HTMLDivElement>();
  const { warnings } = props.structure;
  return (
    <div className={classes.diagram}>
      {warnings.length > 0 && (
        <div className={classes.warnings}>
          <Callout tone="wait">
            <Prose text={warnings.map(sentence).join(" ")} />
          </Callout>
        </div>
      )}
      <div ref={ref} className={classes.canvas}>
        {width > 0 && height > 0 && (
          <ReactFlowProvider>
            <Flow {...props} width={width} height={height} />
          </ReactFlowProvider>
        )}
      </div>
    </div>
  );
}
