import { expect, test } from "@playwright/test";
import { settingsOf } from "./settings";
import { secondsByPhase, spellsOf } from "./spells";
import { tokensOf } from "./yaml_tokens";

test("a phase lasts until the next, and the last until now unless it is an end", () => {
  const at = (seconds: number) => new Date(seconds * 1000).toISOString();
  const history = [
    { phase: "Pending", createdAt: at(0) },
    { phase: "Running", createdAt: at(10) },
    { phase: "Pending", createdAt: at(40) },
    { phase: "Pending", createdAt: at(42) },
    { phase: "Running", createdAt: at(45) },
  ] as const;
  const sums = (spells: ReturnType<typeof spellsOf>) => Object.fromEntries(secondsByPhase(spells));
  expect(sums(spellsOf(history, 100_000))).toEqual({ Pending: 15, Running: 85 });
  const ended = spellsOf([...history, { phase: "Failed", createdAt: at(50) }], 100_000);
  expect(sums(ended)).toEqual({ Pending: 15, Running: 35, Failed: 0 });
  // The browser's clock may be behind the server's.
  expect(sums(spellsOf(history, 0))).toEqual({ Pending: 15, Running: 30 });
});

test("YAML's keys are found, but not within text, and nothing is lost", () => {
  const yaml = [
    "# a: comment",
    "url: http://host:80/a",
    '"a: b": 12',
    "script: |",
    "  key: text",
    "",
    "  more: text",
    "items:",
    "  - name: one",
    "  - http://host:80",
    '  - "x: y"',
    "  - nvidia.com/gpu:a: true",
  ].join("\n");
  const lines = tokensOf(yaml);
  const ofKind = (kind: string) =>
    lines.flat().flatMap((token) => (token.kind === kind ? token.text.trim() : []));
  expect(ofKind("key")).toEqual(["url", '"a: b"', "script", "items", "name", "nvidia.com/gpu:a"]);
  expect(ofKind("literal")).toEqual(["12", "true"]);
  expect(lines.map((line) => line.map(({ text }) => text).join("")).join("\n")).toBe(yaml);
});

test("a spec's settings have the names of their fields", () => {
  const spec = {
    resources: { gpus: 0.5, memory: null },
    pools: ["a", "b"],
    inputs: [],
    containers: [{ command: ["echo", "a b"], init: false }],
  };
  expect(settingsOf(spec)).toEqual([
    ["resources.gpus", "0.5"],
    ["pools", "a, b"],
    ["containers[0].command", "echo 'a b'"],
    ["containers[0].init", "false"],
  ]);
});
