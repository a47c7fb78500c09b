import { expect, test } from "@playwright/test";
import { monthOf } from "./months";
import { barsOf, sumOf, type Usage } from "./usage_series";

function usage(month: string, user: string, gpuHours: number, cost = "0.000000"): Usage {
  const rest = { project: null, pool: null, attempts: 1, cpuHours: 0, memoryHours: 0 };
  return { month, user, gpuHours, cost, ...rest };
}

test("costs add up exactly, beyond what a float holds", () => {
  const rows = [usage("", "", 0, "900000000000.004999"), usage("", "", 0, "0.000001")];
  expect(sumOf(rows, "cost").text).toBe("900,000,000,000.01");
});

test("months keep their order, and the smallest parts become one", () => {
  const rows = Array.from({ length: 10 }, (_, i) => usage("2026-03", `user${i}`, i + 1));
  const { categories, series } = barsOf(
    [...rows, usage("2025-12", "user9", 5)],
    "gpuHours",
    "month",
    "user",
  );
  expect(categories).toEqual(["December 2025", "March 2026"]);
  expect(series).toHaveLength(8);
  expect(series[0]).toMatchObject({ name: "user9", values: [5, 10] });
  expect(series[7]).toMatchObject({ name: "3 others", values: [null, 6] });
});

test("a month back from the 31st is the month before", () => {
  expect(monthOf(Date.parse("2026-03-31T23:30:00Z"), -1)).toBe("2026-02");
  expect(monthOf(Date.parse("2026-01-01T00:00:00Z"), -1)).toBe("2025-12");
});
