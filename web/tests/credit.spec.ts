import { audit, expect, forever, markup, pool, shot, test } from "./fixtures";
import {
  act,
  button,
  dismissNotices,
  downloadCsv,
  fact,
  fill,
  finish,
  input,
  openTab,
  rowOf,
  rowsOf,
} from "./fixtures/controls";

test("credit is granted, shared out, spent and accounted for", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  allowError(/status of (400|404|409) .*api.v1.projects/);
  await server.start({ pools: [{ ...pool, name: "a100", gpus: 8, price: { gpuHour: 58 } }] });
  await server.cli("project", "create", "vision");
  await server.cli("project", "create", "speech");
  for (const name of ["ann", "bo"]) await server.cli("project", "add-member", "vision", name);
  const dialog = page.getByRole("dialog");
  const members = "Sub-wallets and budgets";

  await test.step("before any", async () => {
    await visit("/usage");
    await expect(page.getByText("Nothing has been used yet")).toBeVisible();
    await shot(page, "usage-empty");
    await visit("/projects/vision?tab=statement");
    await button(page, "Show all time").click();
    await expect(page.getByText("drover credit grant vision 1000")).toBeVisible();
    await shot(page, "statement-empty");
    await openTab(page, "Credit");
    await expect(fact(page, "Spending")).toHaveText("Blocked");
    await shot(page, "credit-empty");
  });

  await test.step("a grant whose reply is lost is not made twice", async () => {
    allowError(/ERR_FAILED .*credit.grant/);
    await page.route(
      "**/credit/grant",
      async (route) => {
        await route.fetch();
        await route.abort();
      },
      { times: 1 },
    );
    await button(page, "Grant credit").click();
    await fill(dialog, { Amount: "5000.000001", Note: markup });
    await button(dialog, "Grant").click();
    await expect(dialog.getByRole("alert")).toContainText("did not answer");
    await finish(page, "Grant");
    await button(page, "Withdraw").click();
    await expect(dialog).toContainText("The wallet holds 5,000.000001.");
    await fill(dialog, { Amount: "lots" });
    await button(dialog, "Withdraw").click();
    await expect(input(dialog, "Amount")).toHaveAttribute("aria-invalid", "true");
    await finish(page, "Withdraw", { Amount: "1000", Note: "Invoice 2026-114 was corrected" });
    await expect(fact(page, "Balance")).toHaveText("4,000.00");
  });

  await test.step("terms, sub-wallets and budgets", async () => {
    await button(page, "Edit terms").click();
    await fill(dialog, { "Monthly budget": "3000", Overdraft: "50", Ends: "2099-06-30T18:00" });
    await shot(page, "credit-terms");
    await finish(page, "Save");
    await expect(fact(page, "Ends")).toHaveText("2099-06-30 18:00:00");
    await expect(fact(page, "Monthly budget")).toHaveText("3,000.00");
    await button(page, "Edit terms").click();
    await expect(input(dialog, "Overdraft")).toHaveValue("50");
    await finish(page, "Save", { "Monthly budget": "", Ends: "" });
    await expect(fact(page, "Ends")).toHaveText("Never");
    await expect(fact(page, "Overdraft")).toHaveText("50.00");
    await dismissNotices(page);

    await button(page, "Transfer").click();
    await fill(dialog, { Member: "eve", Amount: "300" });
    await button(dialog, "Transfer").click();
    await expect(input(dialog, "Member")).toHaveAccessibleDescription(/^eve is not a member/);
    await expect(dialog.locator("code")).toContainText("drover");
    await audit(page);
    await shot(page, "credit-transfer");
    await finish(page, "Transfer", { Member: "ann" });
    await act(page, "ann", "Transfer");
    await dialog.getByText("Back to the project").click();
    await finish(page, "Transfer", { Amount: "100" });
    await expect(rowOf(page, members, "ann")).toContainText("200.00");
    await button(page, "Set a budget").click();
    await finish(page, "Save", { Member: "bo", "Monthly budget": "750" });
    await expect(rowOf(page, members, "750.00")).toContainText("bo");
    await dismissNotices(page);
  });

  const id = await server.submit({ project: "vision", command: forever, resources: { gpus: 4 } });

  await test.step("running work accrues", async () => {
    await server.waitFor(id, "Running");
    await expect(page.getByText("Running work costs 232.00 an hour")).toBeVisible();
    await expect(fact(page, "Runs out")).toHaveText(/^in 16h/);
    await audit(page);
    await shot(page, "credit");
    await act(page, "ann", "Close sub-wallet");
    await finish(page, "Close sub-wallet");
    await act(page, "bo", "Set budget");
    await finish(page, "Save", { "Monthly budget": "" });
    await expect(page.getByText("Everybody draws on the project's wallet")).toBeVisible();
    await server.cli("stop", id);
    await server.waitFor(id, "Stopped");
  });

  await test.step("the statement", async () => {
    await visit("/projects/vision?tab=statement&month=all");
    await expect(rowOf(page, "Entries", "Grant")).toContainText(markup);
    await expect(rowOf(page, "Entries", "Grant")).toContainText("+5,000.000001");
    await expect(rowOf(page, "Entries", "Charge")).toContainText("in a100 at 232.00 an hour");
    await rowOf(page, "Entries", "Charge").getByRole("button").click();
    await page.getByRole("menuitem", { name: "Refund" }).click();
    await finish(page, "Refund", { Note: "The node was faulty" });
    await expect(fact(page, "Closing balance")).toHaveText("4,000.000001");
    await dismissNotices(page);
    await audit(page);
    await shot(page, "statement");

    await input(page, "Member").fill("ann");
    await input(page, "Member").press("Enter");
    await expect(rowsOf(page, "Entries")).toHaveText([/To their/, /From their/, /From their/]);
    const csv = await downloadCsv(page);
    expect(csv.name).toBe("vision-statement.csv");
    expect(csv.lines).toHaveLength(4);
    await input(page, "Period").selectOption({ index: 3 });
    await expect(page.getByText("No entries in this month")).toBeVisible();
  });

  await test.step("usage", async () => {
    await server.cli("credit", "grant", "speech", 10);
    await server.cli("run", "-p", "speech", "-g", 2, "--", "true");
    await page.getByRole("link", { name: "View usage" }).click();
    await expect(rowsOf(page, "Usage")).toHaveText([/^vision/]);
    await input(page, "Project").fill("");
    await input(page, "Project").press("Enter");
    await expect(fact(page, "Attempts")).toHaveText("2");
    await input(page, "Measure").selectOption("Cost");
    await expect(page.getByRole("heading", { name: "Cost by project and user" })).toBeVisible();
    await audit(page);
    await shot(page, "usage");
    await page.getByRole("combobox", { name: "Group by" }).press("ArrowDown");
    await page.getByRole("option", { name: "Pool" }).click();
    await page.keyboard.press("Escape");
    await expect(rowOf(page, "Usage", "speech")).toContainText("a100");
    const { lines } = await downloadCsv(page);
    expect(lines[0]).toBe("project,user,pool,attempts,gpuHours,cpuHours,memoryHours,cost");
    expect(lines).toHaveLength(3);
    await input(page, "To").selectOption({ index: 3 });
    await button(page, "Clear filters").click();
    await expect(rowsOf(page, "Usage")).toHaveCount(2);
  });

  await test.step("a deleted project's statement, by pages", async () => {
    await server.cli("project", "create", "robots");
    const params = { path: { name: "robots" } };
    await Promise.all(
      Array.from({ length: 50 }, () =>
        server.api.POST("/api/v1/projects/{name}/credit/grant", { params, body: { amount: "1" } }),
      ),
    );
    await server.cli("credit", "withdraw", "robots", 50);
    await server.cli("project", "delete", "robots");
    await visit("/projects/robots?month=all");
    await expect(page.getByText("This project has been deleted")).toBeVisible();
    await button(page, "Next page").click();
    await expect(rowsOf(page, "Entries")).toHaveText([/−50.000000Withdrawal/]);
    await expect(page).toHaveURL(/page=2/);
  });
});
