// One tree of a workload's elements and, on Kubernetes, of its objects.

import type { Phase, Schema } from "../api/types";
import { bytesOf } from "../format/quantities";

type Element = Schema<"Element">;
type EngineObject = Schema<"EngineObject">;

export interface Holdings {
  gpus: number;
  /** In bytes; null if the size of some card is unknown. */
  gpuMemory: number | null;
  cpus: number;
  memory: number;
  runningPods: number;
  requestedPods: number;
}

export interface Part {
  /** What `/yaml` takes. */
  id: string;
  kind: string;
  name: string;
  phase: Phase | null;
  node: string | null;
  /** The API's element that has just its pods, if there is one. */
  element?: string;
  /** The id of the object on Kubernetes that it also is. */
  object?: string;
  /** None for an object that has no pods, such as a Service. */
  holds?: Holdings;
  pods: string[];
  children: Part[];
}

function sumOf(amounts: (number | null)[]): number | null {
  return amounts.reduce((sum, each) => (sum === null || each === null ? null : sum + each), 0);
}

function partOf({ id, kind, name }: EngineObject, children: Part[] = []): Part {
  const part = { id, kind, name, phase: null, node: null, object: id, children };
  const held = children.flatMap(({ holds }) => holds ?? []);
  if (held.length === 0) return { ...part, pods: [] };
  const sum = (key: keyof Holdings) => sumOf(held.map((each) => each[key])) ?? 0;
  return {
    ...part,
    pods: children.flatMap(({ pods }) => pods),
    element: children.length === 1 ? children[0]?.element : undefined,
    holds: {
      gpus: sum("gpus"),
      gpuMemory: sumOf(held.map(({ gpuMemory }) => gpuMemory)),
      cpus: sum("cpus"),
      memory: sum("memory"),
      runningPods: sum("runningPods"),
      requestedPods: sum("requestedPods"),
    },
  };
}

export function allOf(part: Part): Part[] {
  return [part, ...part.children.flatMap(allOf)];
}

/** `gpuMemory` is by pod, and `allGpuMemory` also of the pods that the structure leaves out. */
export function treeOf(
  structure: Pick<Schema<"Structure">, "workload" | "objects">,
  gpuMemory: ReadonlyMap<string, number | null>,
  allGpuMemory: string | null,
): Part {
  const objects = new Map(structure.objects.map((object) => [object.id, object]));
  const ownerOf = (id = "") => {
    const owner = objects.get(id)?.owner ?? "";
    // An attempt's ConfigMap owns the rest only so that they are removed together.
    if (owner.startsWith("ConfigMap/")) return undefined;
    // ReplicaSets are not listed. Each is named after its Deployment.
    return objects.get(owner.replace(/^ReplicaSet(\/.+)-\w+$/, "Deployment$1"));
  };
  const drawn = new Set<EngineObject>();

  /** Puts pods beneath the Jobs or Deployments that own them. */
  const underOwners = (parts: Part[], parent: Element): Part[] => {
    const owners = [...new Set(parts.map(({ object }) => ownerOf(object)))];
    if (owners.length === 1 && owners[0]?.id === (parent.object ?? undefined)) return parts;
    return owners.flatMap((owner) => {
      const own = parts.filter(({ object }) => ownerOf(object) === owner);
      if (!owner || drawn.has(owner)) return own;
      drawn.add(owner);
      return { ...partOf(owner, own), ...(owners.length === 1 && { element: parent.id }) };
    });
  };

  const convert = (element: Element): Part => {
    const { id, kind, name, phase, node, allocated, runningPods, requestedPods } = element;
    const children = underOwners(element.children.map(convert), element);
    const isPod = kind === "Pod";
    const ofChildren = sumOf(children.map(({ holds }) => holds?.gpuMemory ?? null));
    const holds = {
      gpus: allocated.gpus,
      gpuMemory: allocated.gpus === 0 ? 0 : isPod ? (gpuMemory.get(name) ?? null) : ofChildren,
      cpus: allocated.cpus,
      memory: bytesOf(allocated.memory),
      runningPods,
      requestedPods,
    };
    // A role of several Jobs is none of them.
    const isSplit = children.some((child) => child.id === element.object);
    const object = isSplit ? undefined : (element.object ?? undefined);
    const pods = isPod ? [name] : children.flatMap((child) => child.pods);
    return { id, kind, name, phase, node, element: id, object, holds, pods, children };
  };

  const root = convert(structure.workload);
  if (root.holds) root.holds.gpuMemory = allGpuMemory === null ? null : bytesOf(allGpuMemory);

  const placed = new Map(allOf(root).map((part) => [part.object, part]));
  const place = (object: EngineObject): Part => {
    const known = placed.get(object.id);
    if (known) return known;
    const part = partOf(object);
    placed.set(object.id, part);
    const owner = ownerOf(object.id);
    const parent = owner ? place(owner) : root;
    (allOf(part).includes(parent) ? root : parent).children.push(part);
    return part;
  };
  for (const object of structure.objects) place(object);
  return root;
}
