import { expect, test } from "@playwright/test";
import { boundIn, gpuStanding } from "./unit";

const gpus = (count: number) => ({ gpus: count, cpus: 0, memory: "0B" });
const share = (pool: string, held: number) => ({
  pool,
  allocated: gpus(held),
  nonPreemptible: gpus(0),
  pending: gpus(1),
  fairShare: gpus(held),
});
const unit = {
  quota: { gpus: 4, cpus: 16 },
  limit: {},
  pools: { h100: { quota: { gpus: 0, cpus: null } } },
  shares: [share("a100", 3), share("h100", 2), share("cpu", 0)],
};

test("a pool's own bound replaces only its part, even with 0", () => {
  expect(boundIn(unit, "h100", "quota", "gpus")).toBe(0);
  expect(boundIn(unit, "h100", "quota", "cpus")).toBe(16);
  expect(boundIn(unit, "h100", "limit", "gpus")).toBeNull();
});

test("GPU quotas add up over the pools that have GPUs", () => {
  expect(gpuStanding(unit, ["cpu"])).toEqual({ quota: 4, allocated: 5, pending: 3, fairShare: 5 });
  expect(gpuStanding({ ...unit, quota: {}, pools: {} }, []).quota).toBeNull();
});
