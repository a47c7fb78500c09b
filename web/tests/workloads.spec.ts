import { readFileSync } from "node:fs";
import type { Phase, Spec } from "../src/api/types";
import {
  audit,
  auditDialog,
  expect,
  forever,
  markup,
  pool,
  shot,
  test,
  type Server,
} from "./fixtures";
import { button, input, rowsOf } from "./fixtures/controls";
import { tableOf } from "./fixtures/table";

const gpuPool = {
  ...pool,
  gpus: 8,
  gpuMemory: "80Gi",
  minRunTime: "30m",
  price: { gpuHour: 58 },
};

async function fillCluster(server: Server) {
  await server.start({ pools: [gpuPool] });
  await server.cli("department", "create", "research");
  for (const project of ["vision", "speech"]) {
    await server.cli("project", "create", project, "--department", "research");
    await server.cli("credit", "grant", project, 100_000);
  }
  await server.api.POST("/api/v1/projects/{name}/data-sources", {
    params: { path: { name: "vision" } },
    body: { name: "settings", configFiles: { "train.yaml": "lr: 0.1" } },
  });
  const vision = { project: "vision", command: forever, timeLimit: "4h" };
  const speech = { ...vision, project: "speech" };
  const specs: [Spec, Phase][] = [
    [
      { ...speech, name: "tokenize-corpus", command: "true", labels: { paper: "icml" } },
      "Completed",
    ],
    [{ ...speech, name: "eval-checkpoint", command: "exit 3" }, "Failed"],
    [{ ...vision, name: markup, hold: true }, "Stopped"],
    [
      {
        ...speech,
        name: "whisper-finetune",
        type: "training",
        resources: { gpus: 2, memory: "32Gi" },
        distributed: { nodes: 2 },
      },
      "Running",
    ],
    [
      {
        ...vision,
        name: "notebook",
        type: "workspace",
        resources: { gpus: 1 },
        dataSources: ["settings"],
        connections: [{ name: "jupyter" }, { name: "tensorboard", projects: ["vision"] }],
      },
      "Running",
    ],
    [{ ...vision, name: "augment-shards", array: "1-40%2", resources: { gpus: 0.5 } }, "Running"],
    [
      { ...vision, name: "resnet-ablation", priority: "very-low", resources: { gpus: 4 } },
      "Pending",
    ],
  ];
  for (const [spec, phase] of specs) await server.waitFor(await server.submit(spec), phase);
}

test("the table shows, finds and exports workloads", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  await fillCluster(server);
  await visit("/workloads");
  const { grid, rows, row, heading, quick, dialog, pane, expectNames } = tableOf(page);
  await expect(rows).toHaveCount(7);
  await expect(row(markup)).toContainText(markup);
  await expect(row("eval-checkpoint")).toContainText("Exit code 3");
  await expect(row("augment-shards")).toContainText(/0 of 40 done.*2\/40/);
  await expect(quick("Running")).toHaveText("Running 3");
  await audit(page);
  await shot(page, "workloads");

  await test.step("a status says why, and until when", async () => {
    await row("resnet-ablation")
      .getByRole("button", { name: /Pending/ })
      .click();
    await expect(dialog.getByRole("list", { name: "Waiting behind" })).toContainText(
      "whisper-finetune",
    );
    await expect(dialog).toContainText(/Expected start\s*in \dh/);
    await expect(dialog).toContainText("drover update");
    await auditDialog(page);
    await shot(page, "workloads-why");
    await page.keyboard.press("Escape");
    await row("eval-checkpoint")
      .getByRole("button", { name: /Failed/ })
      .click();
    await dialog.getByRole("link", { name: "Logs" }).focus();
    await page.keyboard.press("Escape");
    await expect(row("eval-checkpoint").getByRole("button", { name: /Failed/ })).toBeFocused();
    await expect(pane).toBeHidden();
  });

  await test.step("columns are chosen, and cells open", async () => {
    await button(page, "Columns").click();
    await input(dialog, "Type").click();
    await expect(heading("Type")).toBeHidden();
    await auditDialog(page);
    await shot(page, "workloads-columns");
    await button(dialog, "Show all").click();
    await page.keyboard.press("Escape");
    await expect(row("whisper-finetune")).toContainText(
      /Train.*research.*Distributed.*320 GiB.*\d\dm/,
    );
    await button(row("whisper-finetune"), "Pods: 2/2 running").click();
    await expect(rowsOf(page, "Pods")).toHaveCount(2);
    await auditDialog(page);
    await shot(page, "workloads-pods");
    await dialog.getByRole("link", { name: /^Logs of \d+-1-1$/ }).click();
    await expect(dialog).toBeHidden();
    await expect(pane.getByRole("combobox", { name: "Pod" })).toHaveValue(/-1-1$/);
    await button(pane, "Close details").click();
    await button(row("notebook"), "Data sources: settings").click();
    await expect(rowsOf(page, "Data sources")).toContainText(/settings.*Config files/);
    await button(dialog, "Close").click();
    await button(row("notebook"), "Connections: jupyter, tensorboard").click();
    await expect(rowsOf(page, "Connections")).toContainText([/jupyter.*http:/, "project vision"]);
    await button(dialog, "Copy address of jupyter").click();
    const [connection] = (await server.workload("notebook")).connections;
    await expect
      .poll(() => page.evaluate(() => navigator.clipboard.readText()))
      .toBe(connection?.url);
    await expect(dialog.getByRole("link", { name: "Connect to tensorboard" })).toHaveAttribute(
      "href",
      /^\/workloads\/\d+\/connect\?to=tensorboard$/,
    );
    await audit(page);
    await shot(page, "workloads-connections");
    await button(dialog, "Close").click();
    await shot(page, "workloads-all-columns");
  });

  await test.step("the server sorts by every column, and exports them", async () => {
    const fields = new URL(page.url()).searchParams.get("columns")?.split(",") ?? [];
    expect(fields).toHaveLength((await grid.getByRole("columnheader").count()) - 1);
    for (const sortBy of fields)
      await server.api.GET("/api/v1/workloads", { params: { query: { sortBy } } });
    const download = async (name: string) => {
      await button(page, "More").click();
      const [file] = await Promise.all([
        page.waitForEvent("download"),
        page.getByRole("menuitem", { name }).click(),
      ]);
      return readFileSync(await file.path(), "utf8").split("\r\n");
    };
    expect((await download("every column"))[0]?.split(",")).toEqual(expect.arrayContaining(fields));
    await button(page, "Columns").click();
    await button(dialog, "Reset").click();
    await page.keyboard.press("Escape");
    await quick("Running").click();
    await button(grid, "GPUs").click();
    await expect(heading("GPUs")).toHaveAttribute("aria-sort", "descending");
    await expectNames(["whisper-finetune", "notebook", "augment-shards"]);
    const lines = await download("Download as CSV");
    expect(lines.map((line) => line.split(",")[1])).toEqual([
      "name",
      "whisper-finetune",
      "notebook",
      "augment-shards",
      undefined,
    ]);
    await button(grid, "GPUs").click();
    await expectNames(["augment-shards", "notebook", "whisper-finetune"]);
    await page.goBack();
    await expectNames(["whisper-finetune", "notebook", "augment-shards"]);
    await quick("All").click();
  });

  await test.step("filters are added, mended and removed", async () => {
    const filter = async (column: string) => {
      await button(page, "Add filter").click();
      await input(dialog, "Column").selectOption({ label: column });
    };
    const apply = async () => {
      await button(dialog, "Apply").click();
      await expect(dialog).toBeHidden();
    };
    await filter("Status");
    await input(dialog, "Condition").selectOption({ label: "is not" });
    await input(dialog, "Failed").check();
    await input(dialog, "Stopped").check();
    await audit(page);
    await shot(page, "workloads-filter");
    await apply();
    await filter("Project");
    await dialog.getByRole("combobox", { name: "Values" }).fill("speech");
    await apply();
    await expectNames(["whisper-finetune", "tokenize-corpus"]);
    allowError(/status of 400 .*lots/);
    await filter("Memory");
    await input(dialog, "Value").fill("lots");
    await button(dialog, "Apply").click();
    await expect(input(dialog, "Value")).toHaveAttribute("aria-invalid", "true");
    await input(dialog, "Value").fill("1Gi");
    await apply();
    await page.reload();
    await expectNames(["whisper-finetune"]);
    await shot(page, "workloads-filtered");
    await button(page, "Memory is at least 1Gi").click();
    await input(dialog, "Condition").selectOption({ label: "is under" });
    await apply();
    await expectNames(["tokenize-corpus"]);
    await button(page, "Remove filter: Status").click();
    await expect(rows).toHaveCount(2);
    await filter("Label");
    await input(dialog, "Key").fill("paper");
    await dialog.getByRole("combobox", { name: "Values" }).fill("icml");
    await apply();
    await expectNames(["tokenize-corpus"]);
    await filter("Created");
    await input(dialog, "Condition").selectOption({ label: "is before" });
    await input(dialog, "Value").fill("2020-01-01T08:00");
    await apply();
    await expect(page).toHaveURL(/createdAt%3C%3D2020-01-01T00/);
    await expect(page.getByText("No workload matches")).toBeVisible();
    await button(page, "Clear filters").click();
    await expect(rows).toHaveCount(7);
  });

  await test.step("a search, and the pane", async () => {
    await page.keyboard.press("/");
    await page.keyboard.type("WHISPER");
    await expectNames(["whisper-finetune"]);
    await button(page, "Show details").click();
    await expect(pane.getByRole("heading", { name: "whisper-finetune" })).toBeVisible();
    await input(page, "Search workloads").clear();
    await row("resnet-ablation").getByText("resnet-ablation").click();
    await expect(pane.getByRole("heading", { name: "resnet-ablation" })).toBeVisible();
    await shot(page, "workloads-pane");
    const edge = page.getByRole("separator", { name: "Resize details" });
    await edge.press("ArrowLeft");
    await expect(edge).toHaveAttribute("aria-valuenow", "712");
    await edge.hover();
    await page.mouse.down();
    await page.mouse.move(940, 400);
    await page.mouse.up();
    await expect(edge).toHaveAttribute("aria-valuenow", "500");
    await button(page, "Hide details").click();
    await expect(pane).toBeHidden();
  });
});
