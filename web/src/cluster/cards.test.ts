import { expect, test } from "@playwright/test";
import type { HeldGpu } from "../details/held_gpus";
import { cardsOf, type Node } from "./cards";

function node(shares: number[], allocated: number): Node {
  const card = { model: "A100", uuid: "", memory: "80Gi", placeholder: false, workload: null };
  return {
    name: "gpu-1",
    capacity: { gpus: shares.length, cpus: 8, memory: "64Gi" },
    allocated: { gpus: allocated, cpus: 0, memory: "0B" },
    gpus: shares.map((share, index) => {
      return { ...card, index, allocated: share, foreignProcess: false, workloads: [] };
    }),
    limits: [],
    drain: null,
    state: null,
    outage: null,
  };
}

function hold(index: number | null, allocated: number, isIdle: boolean): HeldGpu {
  const names = {
    workload: 1,
    name: "a",
    project: "p",
    user: "u",
    pod: "1-1-0",
    pool: "",
    node: "",
  };
  const use = { memoryAllocated: null, utilization: null, memory: null, watts: null };
  return { ...names, ...use, index, allocated, idleSince: isIdle ? "2026-01-01T00:00:00Z" : null };
}

const states = (...given: Parameters<typeof cardsOf>) =>
  cardsOf(...given).map(({ state }) => state);

test("a card is idle only if all that is held of it is known to be", () => {
  const held = [hold(0, 1, true), hold(1, 0.5, true), hold(2, 0.25, false)];
  expect(states(node([1, 1, 0.25, 0], 2.25), held).join()).toBe("idle,allocated,partial,free");
});

test("where a cluster picks the cards, as many are taken as it says", () => {
  const busy = { ...node([0, 0, 0, 0], 3), outage: "draining" };
  expect(states(busy, [hold(null, 1, true)]).join()).toBe("idle,allocated,allocated,drained");
  expect(cardsOf(busy, []).map(({ isExact }) => isExact)).toEqual([false, false, false, true]);
});
