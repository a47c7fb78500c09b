import { expect, test } from "@playwright/test";
import { localPath } from "./local_path";

test("a sign-in returns only to a page of this console", () => {
  expect(localPath("/workloads?open=4&tab=logs")).toBe("/workloads?open=4&tab=logs");
  const others = [undefined, "", "workloads", "/sign-in?next=/pools", "javascript:alert(1)", "//"];
  const outside = ["https://", "//", "/\\", "/\t/", "/.//"].map((start) => `${start}x.invalid/a`);
  for (const wanted of [...others, ...outside]) expect(localPath(wanted), wanted).toBe("/");
});
