import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import type { Phase, Spec } from "../src/api/types";
import { audit, expect, forever, markup, pool, shot, test, type Server } from "./fixtures";
import { button, dismissNotices, input, rowsOf } from "./fixtures/controls";

const gpuPool = {
  ...pool,
  gpus: 8,
  gpuMemory: "80Gi",
  minRunTime: "30m",
  price: { gpuHour: 58 },
};

function tableOf(page: Page) {
  const grid = page.getByRole("grid", { name: "Workloads" });
  const rows = grid.locator("[role=row][aria-selected]");
  return {
    grid,
    rows,
    row: (name: string) => rows.filter({ has: input(page, `Select ${name}`) }),
    tick: (name: string) => input(grid, `Select ${name}`),
    heading: (name: string) => grid.getByRole("columnheader", { name, exact: true }),
    quick: (name: string) => page.getByRole("button", { name: new RegExp(`^${name}`) }).first(),
    bar: page.getByRole("group", { name: "Selection" }),
    dialog: page.getByRole("dialog"),
    pane: page.getByRole("region", { name: "Workload details" }),
    expectNames: (names: string[]) =>
      expect(rows)
        .toContainText(names)
        .then(() => expect(rows).toHaveCount(names.length)),
  };
}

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
    await shot(page, "workloads-columns");
    await button(dialog, "Show all").click();
    await page.keyboard.press("Escape");
    await expect(row("whisper-finetune")).toContainText(
      /Train.*research.*Distributed.*320 GiB.*\d\dm/,
    );
    await button(row("whisper-finetune"), "Pods: 2/2 running").click();
    await expect(rowsOf(page, "Pods")).toHaveCount(2);
    await shot(page, "workloads-pods");
    await button(dialog, "Close").click();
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

test("workloads are stopped, run, copied and deleted", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  await server.start();
  await visit("/workloads");
  const { grid, rows, row, tick, quick, bar, dialog, pane, expectNames } = tableOf(page);
  await expect(page.getByText("No workloads yet")).toBeVisible();
  await shot(page, "workloads-empty");
  const ids: string[] = [];
  for (const name of ["alpha", "beta", "gamma"])
    ids.push(await server.submit({ name, command: forever }));
  await expect(rows).toContainText(["Running", "Running", "Running"]);

  await test.step("by keyboard", async () => {
    for (const key of ["j", "x", "ArrowDown", "ArrowDown", "k", "Space"])
      await page.keyboard.press(key);
    await expect(bar).toContainText("2 selected");
    await page.keyboard.press("Enter");
    await expect(pane.getByRole("heading", { name: "beta" })).toBeVisible();
    await page.keyboard.press("j");
    await expect(pane.getByRole("heading", { name: "alpha" })).toBeVisible();
    await page.keyboard.press("Escape");
    await expect(pane).toBeHidden();
    await button(bar, "Stop").click();
    await expect(rows).toContainText(["Stopped", "Stopped", "Running"]);
    await expect(button(bar, "Stop")).toBeDisabled();
    await page.keyboard.press("Escape");
    await expect(bar).toBeHidden();
  });

  await test.step("a range, which outlasts a new row", async () => {
    await tick("gamma").click();
    await tick("alpha").click({ modifiers: ["Shift"] });
    const { workDir } = await server.workload("alpha");
    await server.submit({ name: "guest", command: forever, workDir });
    await button(page, "Refresh").click();
    await expect(row("guest")).toHaveAttribute("aria-selected", "false");
    await expect(bar).toContainText("3 selected");
    await dismissNotices(page);
    await shot(page, "workloads-selected");
    await button(bar, "Run 2").click();
    await expect(rows).toContainText(["Running", "Running", "Running", "Running"]);
  });

  await test.step("deleting asks, and names what it could not delete", async () => {
    allowError(/status of 409/);
    await button(bar, "Delete").click();
    await button(dialog, "Cancel").click();
    await button(bar, "Delete").click();
    await expect(dialog.getByRole("listitem")).toHaveCount(3);
    await audit(page);
    await shot(page, "workloads-delete");
    await button(dialog, "Delete").click();
    await expect(page.getByRole("alert")).toContainText(
      /Could not delete alpha.*works in the directory/,
    );
    await expectNames(["guest", "alpha"]);
    await expect(bar).toContainText("1 selected");
    await shot(page, "workloads-refused");
    await dismissNotices(page);
    await quick("Deleted").click();
    await expectNames(["gamma", "beta"]);
    await tick("beta").click();
    await expect(button(bar, "Delete")).toBeHidden();
    await quick("All").click();
    await tick("alpha").click();
    await bar.getByRole("link", { name: "Make a copy" }).click();
    await expect(page).toHaveURL(`${server.url}/workloads/new?copy=${ids[0]}`);
  });

  await test.step("a viewer has no actions", async () => {
    const token = await server.addUser("vera");
    await server.api.PUT("/api/v1/projects/{name}/members/{user}", {
      params: { path: { name: "default", user: "vera" } },
      body: { role: "viewer" },
    });
    await visit("/workloads", token);
    await input(grid, "Select all").click();
    await expect(bar).toContainText("2 selected");
    await expect(bar.getByRole("button")).toHaveCount(1);
    await button(bar, "Clear the selection").click();
    await expect(bar).toBeHidden();
  });
});

test("a long list scrolls, and holds still", async ({ server, page, visit }) => {
  await server.start();
  const submit = (name: string) => server.submit({ name, command: "true", hold: true });
  const oldest = await submit("oldest");
  for (let ten = 0; ten < 24; ten++)
    await Promise.all(Array.from({ length: 10 }, () => submit("filler")));
  await visit("/workloads");
  const { grid, rows, row, tick, heading, bar, pane } = tableOf(page);
  await rows.first().getByRole("checkbox").click();
  await page.keyboard.press("End");
  await expect(row("oldest")).toBeInViewport();
  await expect(heading("Workload")).toBeInViewport();
  expect(await rows.count()).toBeLessThan(50);

  const place = await row("oldest").boundingBox();
  await submit("newest");
  await expect(grid).toHaveAttribute("aria-rowcount", "243");
  await expect.poll(() => row("oldest").boundingBox()).toEqual(place);

  // What is selected and out of sight is kept up to date.
  await server.cli("delete", Number(oldest) + 240);
  await expect(bar).toBeHidden();
  await tick("oldest").click();
  await page.keyboard.press("Shift+Home");
  await expect(bar).toContainText("241 selected");
  await expect(row("newest")).toBeInViewport();

  await page.setViewportSize({ width: 390, height: 844 });
  await expect(grid.getByRole("columnheader")).toHaveText(["", "Workload", "Status"]);
  await row("newest").getByText("newest").click();
  await expect.poll(async () => (await pane.boundingBox())?.width).toBe(390);
  await button(pane, "Close details").click();
  await expect(row("newest")).toBeVisible();
});
