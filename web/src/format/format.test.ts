import { execFileSync } from "node:child_process";
import { expect, test } from "@playwright/test";
import { bytesOf, formatBytes, formatMoney } from "./quantities";
import { shellLine } from "./shell";
import { formatDuration, formatRelative, secondsOf } from "./time";

test("money is exact, however large or small", () => {
  expect(formatMoney("9007199254740.995000")).toBe("9,007,199,254,741.00");
  expect(formatMoney("-0.504999")).toBe("−0.50");
  expect(formatMoney("0.000120")).toBe("0.00012");
  expect(formatMoney("0.000000")).toBe("0.00");
  expect(formatMoney("12.345678", true)).toBe("12.345678");
});

test("sizes are binary or decimal as they say", () => {
  expect(["0B", "16Gi", "16G", "2k"].map(bytesOf)).toEqual([0, 16 * 2 ** 30, 16e9, 2000]);
  expect(formatBytes("1536Mi")).toBe("1.5 GiB");
});

test("durations show their two largest units", () => {
  expect([0, 0.006, 59.6, 3601, 93_900].map(formatDuration)).toEqual([
    "0s",
    "6ms",
    "1m",
    "1h",
    "1d 2h",
  ]);
  expect(secondsOf("1d1h30m500ms")).toBe(91_800.5);
  expect([formatRelative(0, 310_000), formatRelative(7_800_000, 0)]).toEqual([
    "5m ago",
    "in 2h 10m",
  ]);
});

test("a shell reads back each word as it was", () => {
  const words = ["", "a b", "it's", "$(id)", "`id`", "*", "~", "A=b", "x\ny", "!", "\\", "é"];
  const printed = execFileSync("sh", ["-c", `printf '%s\\0' ${shellLine(words)}`]).toString();
  expect(printed.split("\0").slice(0, -1)).toEqual(words);
});
