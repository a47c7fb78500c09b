import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { audit, expect, markup, shot, test } from "./fixtures";

const figure = (page: Page, name: string) => page.getByRole("figure", { name, exact: true });
const stat = (page: Page, name: string) =>
  page
    .getByRole("term")
    .filter({ hasText: new RegExp(`^${name}$`) })
    .locator("..");

async function choose(page: Page, name: string, option: string): Promise<void> {
  await page.getByRole("combobox", { name }).click();
  await page.getByRole("option", { name: option, exact: true }).click();
}

// Each run waits for a file: runs 1 to 20 for "first", and the others for "rest". Run 7 fails.
const bridge = String.raw`
gate=rest; [ "$DROVER_ARRAY_INDEX" -gt 20 ] || gate=first
until [ -e "$GATES/$gate" ]; do sleep 0.2; done
[ "$DROVER_ARRAY_INDEX" != 7 ] || exit 3
awk 'BEGIN {
  stress = ENVIRON["load"] * (1.2 - ENVIRON["gap"]) + 7 * (ENVIRON["solver"] == "cg")
  printf "stress\t%.4f\nsteps\t%d\n", stress, ENVIRON["DROVER_ARRAY_INDEX"]
  printf "%s\t%s\n", ENVIRON["NOTE"], ENVIRON["NOTE"]
}'`;

test("a sweep's results grow as it runs", async ({ server, page, visit }) => {
  await server.start();
  const id = await server.submit({
    name: "bridge-loads",
    command: bridge,
    env: { GATES: server.work, NOTE: markup },
    sweep: {
      samples: 60,
      seed: 7,
      parallel: 3,
      parameters: {
        load: { distribution: "normal", mean: 100, stddev: 5 },
        gap: { distribution: "uniform", min: 0.1, max: 0.3 },
        solver: { values: ["cg", "gmres"] },
      },
    },
  });
  const progress = page.getByRole("region", { name: "Progress" });
  const table = page.getByRole("table", { name: "Runs" });
  const links = table.getByRole("link");

  await test.step("before, while and after it runs", async () => {
    await visit(`/workloads/${id}?tab=results`);
    await expect(page.getByText("No run has completed")).toBeVisible();
    await expect(links).toHaveCount(25);
    await shot(page, "results-empty");
    writeFileSync(join(server.work, "first"), "");
    await expect(stat(page, "Runs with a number")).toContainText("19");
    await expect(progress).toContainText(
      /19 completed.*1 failed.*3 running.*37 pending.*seed 7, ends /,
    );
    writeFileSync(join(server.work, "rest"), "");
    await expect(stat(page, "Runs with a number")).toContainText("59");
    await expect(page.getByText("The statistics leave out 1 failed run.")).toBeVisible();
    await server.waitFor(id, "Failed");
    await audit(page);
    await shot(page, "results");
  });

  await test.step("the scatter takes numbers and texts", async () => {
    await choose(page, "Parameter", "solver");
    await expect(
      page.getByRole("img", { name: "stress against solver" }),
    ).toHaveAccessibleDescription(/^59 points.*solver: cg, gmres/);
    const rows = figure(page, "Sensitivity").getByRole("row");
    await expect(rows.filter({ hasText: "gap" })).toContainText(/−0\.\d\d/);
    await expect(rows.filter({ hasText: "load" })).toContainText(/\+0\.\d\d/);
    await expect(rows.filter({ hasText: "solver" })).toContainText(/with cg 1.*with gmres \d/);
    await figure(page, "Best runs").scrollIntoViewIfNeeded();
    await shot(page, "results-runs");
  });

  await test.step("another result has the figures of 1 to 60 without 7", async () => {
    await choose(page, "Result", "steps");
    await expect(stat(page, "Mean")).toContainText("30.8983");
    await expect(stat(page, "Mean")).toContainText("95%: 26.3802 to 35.4164");
    await expect(stat(page, "Median")).toContainText("31");
    await expect(stat(page, "p25")).toContainText("16.5");
    await expect(
      page.getByRole("img", { name: "Distribution of steps" }),
    ).toHaveAccessibleDescription(/^1 to 8.375: 7\. 8.375 to 15.75: 7\./);
    await page.getByRole("img", { name: "Convergence of steps" }).press("Home");
    await expect(figure(page, "Convergence").locator("[aria-live]")).toContainText(
      /10 runsMean 5.995% interval 3\.\d+ to 8\.\d+/,
    );
    await expect(page.getByRole("list", { name: "Highest" }).getByRole("link").first()).toHaveText(
      "Run 60",
    );
    await choose(page, "Result", markup);
    await expect(page.getByText(`a number for ${markup}: 59 with text`)).toBeVisible();
    await expect(table.getByRole("cell", { name: markup }).first()).toBeVisible();
    await choose(page, "Result", "steps");
  });

  await test.step("the table pages, sorts, filters and downloads", async () => {
    await page.getByRole("button", { name: "Page 3" }).click();
    await expect(links.first()).toHaveText("51");
    await table.getByRole("button", { name: "steps" }).click();
    await expect(links.nth(6)).toHaveText("8");
    await table.getByRole("button", { name: "steps" }).click();
    await expect(links.first()).toHaveText("60");

    const downloading = page.waitForEvent("download");
    await page.getByRole("button", { name: "Download CSV" }).click();
    const file = await downloading;
    expect(file.suggestedFilename()).toBe("bridge-loads-results.csv");
    expect(readFileSync(await file.path(), "utf8")).toBe(
      await server.cli("results", id, "--csv", "--sort", "steps", "--descending"),
    );

    await choose(page, "Status of runs", "Failed");
    await expect(links).toHaveText(["7"]);
    await expect(table).toContainText("Exit code 3");
  });

  await test.step("a row and a point lead to their runs", async () => {
    await links.click();
    await expect(page).toHaveURL(`${server.url}/workloads/${id}_7`);
    await page.goBack();
    const scatter = page.getByRole("img", { name: "steps against solver" });
    await scatter.press("Home");
    const tip = await figure(page, "Scatter").locator("[aria-live]").textContent();
    const run = /^Run (\d+)/.exec(tip ?? "")?.[1];
    await scatter.press("Enter");
    await expect(page).toHaveURL(`${server.url}/workloads/${id}_${run}`);
    await page.goto(`${page.url()}?tab=results`);
    await expect(page.getByRole("region", { name: "Results" })).toContainText(`steps${run}`);
  });
});

test("Sobol indices, the stop rule, and a million runs", async ({ server, page, visit }) => {
  await server.start();
  const unit = { distribution: "uniform", min: 0, max: 1 } as const;
  const command = ["awk", String.raw`BEGIN { printf "drag\t%f\n", 10 + 3 * ENVIRON["speed"] }`];
  const parameters = { speed: unit, angle: unit };
  const sobol = await server.submit({
    name: "wing-sensitivity",
    command,
    sweep: { method: "saltelli", samples: 16, seed: 7, parameters },
  });
  const stopWhen = { result: "drag", withinPercent: 10 };
  const early = await server.submit({
    name: "wing-drag",
    command,
    sweep: { samples: 1_000_000, seed: 7, parallel: 1, parameters, stopWhen },
  });

  await visit(`/workloads?open=${sobol}&tab=results`);
  const indices = figure(page, "Sobol indices");
  await expect(indices).toContainText("from 16 whole samples");
  await expect(indices.getByRole("row", { name: "speed" })).toContainText(/[01]\.\d{3}95%: /);
  await expect(indices.getByRole("row", { name: "angle" }).getByRole("cell")).toHaveText([
    /^0.000/,
    /^0.000/,
  ]);
  await indices.scrollIntoViewIfNeeded();
  await shot(page, "results-sobol");

  await server.waitFor(early, "Completed");
  await page.goto(`${server.url}/workloads/${early}?tab=results`);
  await expect(page.getByRole("region", { name: "Progress" })).toContainText(
    /30 completed.*999,970 not needed.*The stop rule is met. After 30 runs the mean of drag/,
  );
  await expect(stat(page, "Runs with a number")).toContainText("30");
  await shot(page, "results-stop-rule");
  await page.getByRole("button", { name: "Page 40000" }).click();
  await expect(page.getByRole("link", { name: "1000000", exact: true })).toBeVisible();

  const bob = await server.addUser("bob");
  await server.cli("project", "add-member", "default", "bob");
  await visit(`/workloads/${early}?tab=results`, bob);
  await expect(page.getByText("Not allowed")).toBeVisible();
});
