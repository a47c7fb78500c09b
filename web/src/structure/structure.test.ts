import { expect, test } from "@playwright/test";
import type { Schema } from "../api/types";
import { layOut, type Box } from "./layout";
import { allOf, treeOf, type Part } from "./parts";

type Element = Schema<"Element">;

function element(kind: Element["kind"], name: string, more: Partial<Element> = {}): Element {
  const children = more.children ?? [];
  const pods = kind === "Pod" ? 1 : children.reduce((sum, child) => sum + child.runningPods, 0);
  const allocated = { gpus: pods, cpus: 2 * pods, memory: `${pods}Gi` };
  const id = kind === "Workload" ? "workload" : `${kind.toLowerCase()}/${name}`;
  const counts = { allocated, requested: allocated, runningPods: pods, requestedPods: pods };
  return {
    id,
    kind,
    name,
    phase: "Running",
    node: null,
    object: null,
    children,
    ...counts,
    ...more,
  };
}

const pod = (name: string) => element("Pod", name, { object: `Pod/${name}` });

function object(id: string, owner: string | null = null): Schema<"EngineObject"> {
  const [kind = "", name = ""] = id.split("/");
  return { id, kind, name, owner };
}

function outline({ id, children }: Part): string {
  return children.length > 0 ? `${id}(${children.map(outline).join(" ")})` : id;
}

function onKubernetes(workers: number): Part {
  const names = Array.from({ length: workers }, (_, rank) => `w${rank}`);
  const roles = [
    element("Role", "chief", { object: "Job/chief", children: [pod("c")] }),
    element("Role", "worker", { object: "Job/first", children: names.map(pod) }),
  ];
  const objects = [
    object("Secret/env", "Service/peers"),
    ...["Job/chief", "Job/first", "Job/rest", "Service/peers"].map((id) =>
      object(id, "ConfigMap/attempt"),
    ),
    object("ConfigMap/attempt"),
    object("ConfigMap/files", "Job/chief"),
    object("Pod/c", "Job/chief"),
    ...names.map((name, rank) => object(`Pod/${name}`, rank === 0 ? "Job/first" : "Job/rest")),
  ];
  const gpuMemory = new Map(names.map((name) => [name, 2 ** 34]));
  return treeOf(
    { workload: element("Workload", "bert", { children: roles }), objects },
    gpuMemory,
    null,
  );
}

test("Kubernetes' objects join the tree, each once and beneath its owner", () => {
  const root = onKubernetes(3);
  expect(outline(root)).toBe(
    "workload(role/chief(pod/c ConfigMap/files) " +
      "role/worker(Job/first(pod/w0) Job/rest(pod/w1 pod/w2)) Service/peers(Secret/env) ConfigMap/attempt)",
  );
  const part = (id: string) => allOf(root).find((each) => each.id === id);
  expect(part("Job/rest")).toMatchObject({
    pods: ["w1", "w2"],
    element: undefined,
    holds: { gpus: 2, gpuMemory: 2 ** 35, cpus: 4, memory: 2 ** 31, runningPods: 2 },
  });
  expect(part("Job/first")?.element).toBe("pod/w0");
  expect(part("role/worker")?.holds?.gpuMemory).toBe(3 * 2 ** 34);
  expect(part("role/chief")?.holds?.gpuMemory).toBeNull();
  expect(part("Service/peers")?.holds).toBeUndefined();
});

test("a replica's pod is beneath its Deployment", () => {
  const replica = element("Replica", "0", { children: [pod("web-5c7-x")] });
  const objects = [object("Deployment/web"), object("Pod/web-5c7-x", "ReplicaSet/web-5c7")];
  const workload = element("Workload", "web", { children: [replica] });
  expect(outline(treeOf({ workload, objects }, new Map(), "0B"))).toBe(
    "workload(replica/0(Deployment/web(pod/web-5c7-x)))",
  );
});

test("objects that own each other are still shown", () => {
  const objects = [object("A/a", "B/b"), object("B/b", "A/a")];
  const root = treeOf({ workload: element("Workload", "odd"), objects }, new Map(), "0B");
  expect(outline(root)).toBe("workload(A/a(B/b))");
});

test("hundreds of pods keep to the room, beneath their parents, and nothing overlaps", () => {
  const overlap = (a: Box, b: Box) =>
    a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  const root = onKubernetes(300);
  for (const room of [460, 700, 1400]) {
    const { cards, endpoints, width, height } = layOut(root, 4, room);
    const boxes = [...cards, ...endpoints];
    expect(cards.map(({ part }) => part)).toEqual(allOf(root));
    expect(width).toBeLessThanOrEqual(room);
    expect(boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b)))).toEqual([]);
    const isInside = (box: Box) =>
      box.x >= 0 && box.x + box.width <= width && box.y + box.height <= height;
    expect(boxes.every(isInside)).toBe(true);
    const tops = new Map(cards.map(({ part, y }) => [part, y]));
    const isAbove = (card: (typeof cards)[number]) =>
      card.part.children.every((child) => (tops.get(child) ?? 0) > card.y + card.height);
    expect(cards.every(isAbove)).toBe(true);
    expect(endpoints.every(({ x }) => cards[0] && x > cards[0].x + cards[0].width)).toBe(true);
  }
});
