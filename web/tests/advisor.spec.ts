import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { audit, auditDialog, expect, forever, markup, pool, shot, test } from "./fixtures";
import { act, button, finish, openTab } from "./fixtures/controls";
import { box, file, fill, pick, unfold } from "./fixtures/forms";

const site = {
  pools: [
    {
      ...pool,
      name: "h100",
      gpus: 8,
      gpuModel: "H100",
      price: { gpuHour: 58 },
      hardware: { carbonIntensity: 380 },
    },
    {
      ...pool,
      name: "h200",
      gpus: 8,
      gpuModel: "H200",
      price: { gpuHour: 80 },
      hardware: { carbonIntensity: 40 },
    },
  ],
};

const prices = `InstanceType,AcceleratorName,AcceleratorCount,Price,Region
big,H100,8,40,north
new,H200,8,PRICE,north
`;

async function downloaded(page: Page, action: string): Promise<string> {
  const download = page.waitForEvent("download");
  await button(page, action).click();
  return readFileSync(await (await download).path(), "utf8");
}

test("advice follows its URL, cites its sources, and rests on the catalogue", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  allowError(/status of 400 .*api.v1.(advice|hardware)/);
  await server.start(site);
  const credits = page.getByRole("table", { name: "Priced in credits" });
  const dollars = page.getByRole("table", { name: "Priced in USD" });
  const dialog = page.getByRole("dialog");

  await test.step("an administrator imports prices", async () => {
    await visit("/advisor?tab=catalogue");
    await button(page, "Import figures").click();
    await pick(page, "Choose a table", file("vms.csv", prices));
    await fill(dialog, { Source: markup, Provider: "acme", Date: "July" });
    await button(dialog, "Import").click();
    await expect(box(dialog, "Date")).toHaveAttribute("aria-invalid", "true");
    await fill(dialog, { Date: "2026-07" });
    await button(dialog, "Import").click();
    await expect(dialog.getByRole("alert")).toContainText("Line 3");
    await auditDialog(page);
    await shot(page, "catalogue-import");
    await pick(page, "Choose a table", file("vms.csv", prices.replace("PRICE", "48")));
    await button(dialog, "Import").click();
    await expect(page.getByRole("row", { name: "acme-prices" })).toContainText(markup);
    await audit(page);
    await shot(page, "catalogue");
  });

  await test.step("options have scores, a time, a cost and CO2", async () => {
    await openTab(page, "Advice");
    await fill(page, { GPUs: "8", "Time of a run": "6h", "Measured on": "H100" });
    await expect(credits.getByRole("row", { name: "h100" })).toContainText(
      /464.00.*6h.*2,784.00.*kg.*no data/,
    );
    await expect(credits.getByRole("row", { name: "h200" })).toContainText("Clean");
    await expect(page.getByText("Pareto front, in USD")).toBeVisible();
    await audit(page);
    await shot(page, "advice");
    await box(page, "Score against USD").selectOption("Value");
    await expect(page.getByLabel("Value against price in USD")).toBeVisible();
    await page.getByRole("heading", { name: "Sources" }).scrollIntoViewIfNeeded();
    await shot(page, "advice-charts");
    await button(page, "Show all 20 options").click();
    await button(page, "acme big").click();
    await expect(dialog.getByRole("row", { name: /^Price/ })).toContainText(`${markup} (2026-07)`);
    await expect(dialog.getByRole("row", { name: /^Grid/ })).toContainText("no data");
    await auditDialog(page);
    await shot(page, "advice-sources");
    await page.keyboard.press("Escape");
    expect(await downloaded(page, "Export for finance")).toMatch(
      /8 GPUs, for 6h on H100[^]*2,784.00/,
    );
  });

  await test.step("filters, weights and rates are in the URL", async () => {
    await unfold(page, "Filters");
    await box(page, "Providers").first().pressSequentially("acne,");
    await expect(box(page, "Providers").first()).toHaveAccessibleDescription(/acme/);
    await page.keyboard.press("Backspace");
    await box(page, "Providers").first().pressSequentially("acme,");
    await box(page, "Rank by").selectOption("Fastest");
    await expect(page.getByRole("row").nth(1)).toContainText("acme new");
    await page.getByLabel("Only clean regions").check();
    await expect(page.getByText("No option is left", { exact: true })).toBeVisible();
    await shot(page, "advice-empty");
    await button(page, "Clear the filters").click();
    await unfold(page, "Weights and currencies");
    await fill(page, { "Weight of maturity": "0", "1 credit in USD": "0.03" });
    await expect(page).toHaveURL(/weight=maturity%3D0.*rate=credits%3D0.03/);
    await page.reload();
    await expect(box(page, "1 credit in USD")).toHaveValue("0.03");
    await expect(dollars.getByRole("row", { name: /h100 .*Pool/ })).toContainText("13.92");
    await button(page, "h200").click();
    await page.getByRole("link", { name: "New workload in this pool" }).click();
    await expect(page.getByRole("checkbox", { name: "h200" })).toBeChecked();
  });

  await test.step("an import can be removed", async () => {
    await visit("/advisor?tab=catalogue");
    await act(page, "acme-prices", "Remove");
    await finish(page, "Remove");
    await expect(page.getByRole("row", { name: "acme-prices" })).toBeHidden();
  });
});

test("policies bind, and profiles measure", async ({ server, page, visit, allowError }) => {
  allowError(/status of 400 .*api.v1.(projects|profiles)/);
  await server.start(site);
  await server.cli("project", "create", "vision");
  await server.cli("credit", "grant", "default", 1000);
  const dialog = page.getByRole("dialog");
  const policyOf = async (name: string) =>
    (await server.api.GET("/api/v1/projects/{name}", { params: { path: { name } } })).data?.policy;

  await test.step("a project's policy is set, changed and removed", async () => {
    await visit("/advisor?tab=policies");
    await button(page, "Set policy of vision").click();
    await box(dialog, "Prefer").selectOption("Greenest");
    await fill(dialog, { "Highest price": "120", "Lowest maturity": "500" });
    await button(dialog, "Save").click();
    await expect(box(dialog, "Lowest maturity")).toHaveAccessibleDescription(/100/);
    await audit(page);
    await shot(page, "policy-dialog");
    await fill(dialog, { "Lowest maturity": "" });
    await button(dialog, "Save").click();
    await expect(page.getByRole("row", { name: "vision" })).toContainText(
      "Greenest first · At most 120.00 credits an hour",
    );
    await button(page, "Edit policy of vision").click();
    await fill(dialog, { "Highest price": "" });
    await button(dialog, "Save").click();
    await expect.poll(() => policyOf("vision")).toEqual({ objective: "greenest" });
    await button(page, "Set policy of shell").click();
    await box(dialog, "Prefer").selectOption("Cheapest");
    await button(dialog, "Save").click();
    await expect(page.getByRole("row", { name: /^shell/ })).toContainText("Cheapest first");
    await shot(page, "policies");
    await button(page, "Remove policy of vision").click();
    await finish(page, "Remove");
    await expect.poll(() => policyOf("vision")).toBeNull();
  });

  await test.step("a profile begins with a workload, and is charted", async () => {
    await server.submit({
      name: "resnet",
      command: "sleep 0.$((4 / RUNAI_NUM_OF_GPUS))",
      hold: true,
    });
    await openTab(page, "Profiles");
    await expect(page.getByText("No profiles yet")).toBeVisible();
    await shot(page, "profiles-empty");
    await button(page, "New profile").click();
    await box(dialog, "Begin with").selectOption("resnet (1)");
    await expect(box(dialog, "Name")).toHaveValue("resnet");
    await fill(dialog, { "Time limit of a run": "10m" });
    await expect(dialog.getByRole("note")).toContainText(/6 runs, for at most [\d.]+ credits/);
    await shot(page, "profile-dialog");
    await finish(page, "Start");
    const profile = page.getByRole("region", { name: "resnet" });
    await expect(profile).toContainText("6 of 6 runs completed");
    await expect(profile.getByRole("row", { name: "h200, 1 GPU" })).toContainText(
      /Measured.*1×100%/,
    );
    await expect(profile.getByRole("heading", { name: "Time against cost" })).toBeVisible();
    await expect(profile.getByRole("heading", { name: "Scaling efficiency" })).toBeVisible();
    await audit(page);
    await shot(page, "profile");
    expect((await downloaded(page, "Download as CSV")).trim().split("\n")).toHaveLength(7);
    await page.getByRole("link", { name: "Advise by it" }).click();
    await expect(box(page, "Benchmark or profile")).toHaveValue("resnet");
  });

  await test.step("one is stopped, and run again", async () => {
    await server.api.POST("/api/v1/profiles", {
      body: { spec: { name: markup, command: forever }, pools: ["h100"] },
    });
    await openTab(page, "Profiles");
    await page.getByRole("link", { name: markup }).click();
    await button(page, "Stop").click();
    await finish(page, "Stop");
    await button(page, "Run the rest again").click();
    await expect(page.getByRole("table", { name: "Points" })).toContainText("Running");
  });

  await test.step("others only look", async () => {
    await visit("/advisor?tab=policies", await server.addUser("ada"));
    await expect(page.getByRole("row", { name: /^shell/ })).toContainText("Cheapest first");
    await expect(page.getByRole("button", { name: /policy/ })).toHaveCount(0);
    await openTab(page, "Catalogue");
    await expect(page.getByRole("row", { name: "mlperf" })).toBeVisible();
    await expect(button(page, "Import figures")).toHaveCount(0);
  });
});
