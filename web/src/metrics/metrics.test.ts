import { expect, test } from "@playwright/test";
import { parsePeriod, spellPeriod } from "./period";
import { binsOf, linesOf, timesOf } from "./readings";

const at = (second: number) => new Date(second * 1000).toISOString();

test("a step with no reading is a gap, and the last step may be short", () => {
  const times = timesOf({ start: at(0), end: at(17), stepSeconds: 5 });
  const values = [5, 17].map((second) => ({ timestamp: at(second), value: second - 5 }));
  const [line] = linesOf([{ type: "THROUGHPUT", title: "", labels: {}, values }], times, new Map());
  expect(line?.values).toEqual([0, null, null, 12]);
});

test("buckets that include each other become bins", () => {
  const bins = (...totals: number[]) =>
    binsOf(
      ["0.1", "0.5", "1", "5", "+Inf"].map((le, place) => ({
        type: "",
        title: "",
        labels: { le },
        values: [{ timestamp: at(0), value: totals[place] ?? 0 }],
      })),
    );
  expect(bins(0, 0, 4, 4, 4)).toEqual({ edges: [0.1, 0.5, 1, 5], counts: [0, 4, 0] });
  expect(bins(1, 3, 3, 3, 9)).toEqual({
    edges: [0, 0.1, 0.5, 1, 5, Infinity],
    counts: [1, 2, 0, 0, 6],
  });
});

test("a URL's period is a preset or two times in order", () => {
  expect(parsePeriod("15m")).toEqual({ since: "15m" });
  expect(parsePeriod(spellPeriod(1000, 9000))).toEqual({ start: at(1), end: at(9) });
  expect(parsePeriod(spellPeriod(1000))).toEqual({ start: at(1) });
  for (const text of [undefined, "", "soon", "/", at(1), spellPeriod(9000, 1000)]) {
    expect(parsePeriod(text), text).toBeUndefined();
  }
});
