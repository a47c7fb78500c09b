import { audit, expect, forever, shot, test } from "./fixtures";
import { button, dismissNotices, input, openTab } from "./fixtures/controls";
import { tableOf } from "./fixtures/table";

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
    await row("beta").getByText("beta").click();
    await expect(pane.getByRole("group", { name: "Status and reason" })).toContainText("Deleted");
    const kept = ["Event history", "Pods", "Structure", "YAML", "Details"];
    await expect(pane.getByRole("tab")).toHaveText(kept);
    await expect(pane.getByRole("button", { name: /^(Stop|Run|Delete|More)/ })).toHaveCount(0);
    const panel = pane.getByRole("tabpanel");
    for (const [tab, text] of Object.entries({
      "Event history": "Deleting",
      Pods: `${ids[1]}-2-0`,
      Structure: "beta",
      YAML: "name: beta",
      Details: /Deleted.*sleep 1000/,
    })) {
      await openTab(page, tab);
      await expect(panel).toContainText(text);
    }
    await shot(page, "workloads-deleted");
    await button(pane, "Close details").click();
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
