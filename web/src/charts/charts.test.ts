import { expect, test } from "@playwright/test";
import { bandOf, pathsOf } from "./lines";
import { placeLabels } from "./point_labels";
import { linearScale, logScale, namedScale, timeScale, type Scale } from "./scales";
import { bytes, count, formatFigure, percent, perSecond, plain, ratio, seconds } from "./units";

const texts = ({ ticks }: Scale) => ticks.map(({ text }) => text).join(" | ");

test("ticks are round in their own unit", () => {
  expect(texts(linearScale(0, 13 * 2 ** 30, bytes, 4))).toBe("0 | 4 GiB | 8 GiB | 12 GiB | 16 GiB");
  expect(texts(linearScale(0, 2000, perSecond(bytes), 2))).toBe("0 | 1 KiB/s | 2 KiB/s");
  expect(texts(linearScale(0, 3, percent, 4))).toBe("0 | 25% | 50% | 75% | 100%");
  expect(texts(linearScale(0, 0.3, ratio, 2))).toBe("0 | 50% | 100%");
  expect(texts(linearScale(0, 0.058, seconds, 4))).toBe("0 | 20 ms | 40 ms | 60 ms");
  expect(texts(linearScale(0, 2, count, 4))).toBe("0 | 1 | 2");
  expect(texts(linearScale(0, 0, bytes, 4))).toBe("0 | 1 B");
  expect(texts(logScale(10, 1e6, count, 6))).toBe("10 | 100 | 1,000 | 10k | 100k | 1M");
});

test("results of any size have ticks that differ", () => {
  expect(texts(linearScale(99.9991, 100.0009, plain, 2))).toBe("99.999 | 100 | 100.001");
  expect(texts(linearScale(-1e-9, 1.5e-9, plain, 3))).toBe("−1e−9 | 0 | 1e−9 | 2e−9");
  expect(texts(linearScale(5, 5, plain, 2))).toBe("4.5 | 5 | 5.5");
  const widest = linearScale(-1.7e308, 1.7e308, plain, 4);
  expect([-1.7e308, 0, 1.7e308].map(widest.share)).toEqual([0, 0.5, 1]);
  expect([1234567.8, -0.000123456789, 1e20].map((each) => formatFigure(each))).toEqual([
    "1,234,568",
    "−0.000123457",
    "1e20",
  ]);
});

test("times are round on the local clock, and names are thinned to fit", () => {
  const at = (day: number, hour: number, second = 0) =>
    new Date(2026, 0, day, hour, 0, second).getTime();
  expect(texts(timeScale(at(5, 9, 7), at(5, 9, 46), 4))).toBe(
    "09:00:10 | 09:00:20 | 09:00:30 | 09:00:40",
  );
  expect(texts(timeScale(at(5, 13), at(6, 13), 4))).toBe("18:00 | Jan 6 | 06:00 | 12:00");
  expect(texts(namedScale(["one", "two", "three", "four", "five"], 100))).toBe(
    "one | three | five",
  );
});

test("a gap stays a gap, and a lone value is a dot", () => {
  const area = { x: Number, y: Number };
  expect(pathsOf([1, 2, 3, 4, 5, 6, 7], [0, 9, null, 5, null, 7, 8], area)).toEqual({
    line: "M1 0L2 9M4 5M6 7L7 8",
    dots: "M4 5h0",
  });
  expect(pathsOf([1, 2, 3, 4], [6, null, 7, 8], area, 0).line).toBe("M0 6L1 6M2 7L3 7L4 8");
  expect(bandOf([1, 2, 3], [null, 4, 5], [null, 8, 7], area)).toBe("M2 8L3 7L3 5L2 4Z");
});

test("labels keep clear of each other and of the edge", () => {
  const boxes = placeLabels(
    [..."abcdef"].map((label) => ({ x: 195, y: 50, label: label.repeat(8) })),
    200,
    100,
  );
  expect(boxes.map(({ text, isLeft, y }) => [text, isLeft, y])).toEqual([
    ["aaaaaaaa", true, 31],
    ["bbbbbbbb", true, 56],
  ]);
});
