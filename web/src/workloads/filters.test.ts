import { expect, test } from "@playwright/test";
import { operatorText, parseFilter, spellFilter, valuesText } from "./filters";
import { reasonText } from "./reasons";

test("a filter is read and written as the API has it", () => {
  const read = { field: "labels.paper", operator: "!=", values: ["a=b", "<c>"] };
  expect(parseFilter("labels.paper!=a=b|<c>")).toEqual(read);
  expect(parseFilter("gpus>=1")?.operator).toBe(">=");
  expect(parseFilter("gpus>1")?.operator).toBe(">");
  expect([parseFilter("gpus"), parseFilter("==1")]).toEqual([undefined, undefined]);
  expect(spellFilter({ field: "name", operator: "=^", values: ["a", "b"] })).toBe("name=^a|b");
});

test("filters and reasons are put into words", () => {
  const filter = { field: "f", operator: "==", values: ["true", "constructor"] } as const;
  const choices = { true: "Yes" };
  expect(valuesText({ ...filter, values: [...filter.values] }, { kind: "choice", choices })).toBe(
    "Yes or constructor",
  );
  expect(operatorText(">=", { kind: "time" })).toBe("is after");
  expect(operatorText(">=", { kind: "amount", example: "1" })).toBe("is at least");
  expect(reasonText("OutOfGpuMemory")).toBe("Out of GPU memory");
});
