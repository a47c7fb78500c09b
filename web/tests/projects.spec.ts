import type { Spec } from "../src/api/types";
import { audit, expect, forever, markup, pool, shot, test } from "./fixtures";
import {
  act,
  button,
  dismissNotices,
  fact,
  fill,
  finish,
  input,
  openTab,
  region,
  rowOf,
  rowsOf,
} from "./fixtures/controls";

const pools = [
  { ...pool, name: "a100", gpus: 8 },
  { ...pool, name: "cpu" },
];

test("an administrator keeps departments and projects", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  allowError(/status of (400|404|409) .*api.v1.(projects|departments)/);
  await server.start({ pools });
  for (const name of ["ann", "bo", "cy"]) await server.cli("user", "create", name);
  const dialog = page.getByRole("dialog");
  const path = { name: "vision" };
  const vision = async () =>
    (await server.api.GET("/api/v1/projects/{name}", { params: { path } })).data;
  const save = async (title: string, saved: Record<string, unknown>) => {
    await button(region(page, title), "Save").click();
    await expect(button(region(page, title), "Discard")).toBeHidden();
    expect(await vision()).toMatchObject(saved);
    await dismissNotices(page);
  };

  await test.step("a department", async () => {
    await visit("/projects");
    await expect(page.getByText("Give each team a project")).toBeVisible();
    await shot(page, "projects-empty");
    await openTab(page, "Departments");
    await expect(page.getByText("No departments")).toBeVisible();
    await shot(page, "departments-empty");
    await button(page, "New department").click();
    await finish(page, "Create", { Name: "research", "GPU quota": "6" });
    await expect(page).toHaveURL(/departments\/research$/);
    await dismissNotices(page);
    await openTab(page, "Members");
    await button(page, "Add member").click();
    await finish(page, "Add", { User: "cy" });
    await expect(rowOf(page, "Members", "cy")).toContainText("Administrator");
    await openTab(page, "Settings");
    await input(page, "GPU limit").fill("8");
    await input(page, "GPU limit").press("Enter");
    await openTab(page, "Overview");
    await expect(rowOf(page, "Share of each pool", "GPUs").getByRole("cell").nth(3)).toHaveText(
      "8",
    );
    await dismissNotices(page);
  });

  await test.step("a project, with errors at their fields", async () => {
    await button(page, "New project").click();
    await fill(dialog, { Name: markup, "GPU quota": "four" });
    await button(dialog, "Create").click();
    await expect(input(dialog, "GPU quota")).toBeFocused();
    await input(dialog, "GPU quota").fill("4");
    await button(dialog, "Create").click();
    await expect(input(dialog, "Name")).toHaveAccessibleDescription(/<img src=x/);
    await audit(page);
    await shot(page, "project-new");
    await finish(page, "Create", { Name: "vision" });
    await expect(rowOf(page, "Members", "cy")).toContainText("Through department research");
    expect(await vision()).toMatchObject({ department: "research", quota: { gpus: 4 } });
    await dismissNotices(page);
  });

  await test.step("members and roles", async () => {
    await button(page, "Add member").click();
    await dialog.getByRole("radio", { name: "Viewer" }).check();
    await audit(page);
    await shot(page, "project-add-member");
    await finish(page, "Add", { User: "bo" });
    await button(page, "Add member").click();
    await finish(page, "Add", { User: "ann" });
    await act(page, "ann", "Make administrator");
    await expect(rowOf(page, "Members", /^ann/)).toContainText("Administrator");
    expect(await vision()).toMatchObject({ administrators: ["ann"], viewers: ["bo"] });
    await dismissNotices(page);
    await shot(page, "project-members");
    await act(page, "bo", "Remove");
    await finish(page, "Remove");
    await expect(rowsOf(page, "Members")).toHaveCount(2);
    await dismissNotices(page);
  });

  await test.step("settings", async () => {
    await openTab(page, "Settings");
    const own = page.getByRole("group", { name: "In pool cpu" });
    await input(page, "Add bounds for one pool").selectOption("cpu");
    await expect(input(own, "GPU quota")).toHaveAttribute("placeholder", "4");
    await fill(page.getByRole("group", { name: "In each pool" }), { "Memory quota": "128Gi" });
    await fill(own, { "CPU quota": "16", "CPU limit": "8" });
    await button(region(page, "Quota and limit"), "Save").click();
    await expect(input(own, "CPU limit")).toHaveAttribute("aria-invalid", "true");
    await shot(page, "project-settings");
    await input(own, "CPU limit").fill("24");
    await save("Quota and limit", {
      quota: { gpus: 4, memory: "128Gi" },
      pools: { cpu: { quota: { cpus: 16 }, limit: { cpus: 24 } } },
    });

    await input(page, "Weight").fill("9");
    await button(region(page, "Borrowing"), "Discard").click();
    await expect(input(page, "Weight")).toHaveValue("2");
    await input(page, "Weight").fill("3");
    // What somebody else changes during an edit is not undone by it.
    await server.cli("project", "update", "vision", "--rank", "high");
    await save("Borrowing", { weight: 3, rank: "high" });
    await expect(input(page, "Rank")).toHaveValue("high");

    await input(page, "When a run's GPUs stay idle").selectOption("preempt");
    await fill(region(page, "Idle GPUs"), { "Idle for": "2h", "Warn before": "10m" });
    await region(page, "Idle GPUs").getByRole("combobox", { name: "Types" }).click();
    await page.getByRole("option", { name: "workspace" }).click();
    await input(page, "Idle for").click();
    await save("Idle GPUs", {
      idleGpus: { after: "2h", action: "preempt", warnBefore: "10m", types: ["workspace"] },
    });
    await fill(region(page, "Clusters"), { "Slurm account": "cv-lab", Namespace: "cv-lab" });
    await input(page, "Pod security").selectOption("restricted");
    await save("Clusters", {
      slurmAccount: "cv-lab",
      namespace: "cv-lab",
      podSecurity: "restricted",
    });
    await audit(page);
    await button(page, "Delete project").scrollIntoViewIfNeeded();
    await shot(page, "project-settings-end");
  });

  await test.step("quota against allocation, live", async () => {
    await server.cli("project", "create", "speech", "--gpu-quota", 2, "--department", "research");
    const job = { type: "training", command: forever, pools: ["a100"] } satisfies Spec;
    await openTab(page, "Overview");
    await server.submit({ ...job, project: "speech", resources: { gpus: 1 } });
    await server.submit({ ...job, project: "vision", resources: { gpus: 6 } });
    await server.submit({ ...job, project: "vision", resources: { gpus: 2 } });
    await expect(fact(page, "GPUs allocated")).toHaveText("6");
    await expect(fact(page, "GPUs pending")).toHaveText("2");
    await expect(fact(page, "Idle GPUs")).toContainText("Preempted after 2h");
    await expect(page.getByRole("link", { name: "View workloads" })).toHaveAttribute(
      "href",
      "/workloads?filter=project%3D%3Dvision",
    );
    await audit(page);
    await shot(page, "project-overview");
    await page.getByRole("link", { name: "research" }).click();
    await expect(rowsOf(page, "Projects")).toHaveCount(2);
    await audit(page);
    await shot(page, "department");
    await visit("/projects?tab=departments");
    await expect(rowOf(page, "Departments", "research")).toContainText("cy");
    await audit(page);
    await shot(page, "departments");
    await openTab(page, "Projects");
    const cells = rowOf(page, "Projects", "vision").getByRole("cell");
    await expect(cells).toHaveText([
      "vision",
      "research",
      "4",
      "6",
      "150%",
      /\d/,
      "2",
      "1",
      "0.00",
    ]);
    await audit(page);
    await shot(page, "projects");
    await input(page, "Search projects").fill("ann");
    await expect(rowsOf(page, "Projects")).toHaveText([/^vision/]);
  });

  await test.step("undoing it", async () => {
    await visit("/projects/vision?tab=settings");
    await button(page, "Remove the bounds for cpu").click();
    await save("Quota and limit", {});
    expect((await vision())?.pools).toEqual({});
    await input(page, "When a run's GPUs stay idle").selectOption("");
    await save("Idle GPUs", { idleGpus: null });
    await page.getByRole("combobox", { name: "Department" }).selectOption("");
    await save("Department", { department: null });
    await button(page, "Delete project").click();
    await button(dialog, "Delete").click();
    await expect(dialog.getByRole("alert")).toContainText("workload");
    await server.cli("project", "update", "speech", "--department", "none");
    await visit("/departments/research?tab=settings");
    await button(page, "Delete department").click();
    await finish(page, "Delete");
    await expect(page.getByText("No departments")).toBeVisible();
  });
});

test("each role is shown only what it may do", async ({ server, page, visit, allowError }) => {
  allowError(/status of 40[34] .*api.v1.projects/);
  await server.start({ pools });
  await server.cli("department", "create", "research", "--gpu-quota", 6);
  await server.cli("project", "create", "vision", "--department", "research", "--gpu-quota", 4);
  await server.cli("project", "create", "speech");
  const person = async (name: string, noun: string, unit: string, role: string) => {
    const token = await server.addUser(name);
    await server.cli(noun, "add-member", unit, name, "--role", role);
    return token;
  };
  const ann = await person("ann", "project", "vision", "administrator");
  const bo = await person("bo", "project", "vision", "member");
  const cy = await person("cy", "department", "research", "administrator");
  const di = await person("di", "project", "vision", "viewer");
  await server.cli("credit", "grant", "vision", 500);
  await server.cli("credit", "transfer", "vision", 100, "--to", "ann");
  const buttons = page.getByRole("main").getByRole("button", { name: /^(?!Copy)/ });
  const changes = buttons.filter({ hasText: /New|Add|Grant|Withdraw|Edit|Transfer|Set |Save/ });

  for (const [role, token] of Object.entries({ member: bo, viewer: di })) {
    await test.step(`a ${role} only looks`, async () => {
      await visit("/projects", token);
      await expect(rowsOf(page, "Projects")).toHaveText([/^default/, /^vision/]);
      await expect(changes).toHaveCount(0);
      await page.getByRole("link", { name: "vision" }).click();
      for (const [tab, text] of Object.entries({
        Members: "Through department research",
        Credit: "You have neither",
        Statement: "No entries in this month",
        Settings: "Only the administrators of department research or the server",
      })) {
        await openTab(page, tab);
        await expect(page.getByText(text)).toBeVisible();
        await expect(changes.or(page.getByRole("button", { name: "Actions for" }))).toHaveCount(0);
        if (role === "viewer") await shot(page, `viewer-${tab}`);
      }
    });
  }
  await visit("/usage?user=ann", bo);
  await expect(page.getByText("Nothing has been used yet")).toBeVisible();
  await expect(input(page, "User")).toHaveCount(0);
  await visit("/projects/speech", bo);
  await expect(page.getByText("Not found")).toBeVisible();

  await test.step("a project's administrator keeps its people and shares out its credit", async () => {
    await visit("/projects/vision?tab=members", ann);
    await act(page, "di", "Make member");
    await expect(rowOf(page, "Members", /^di/)).toContainText("Member");
    await openTab(page, "Credit");
    await expect(changes).toHaveText(["Set a budget", "Transfer"]);
    await button(page, "Transfer").click();
    await finish(page, "Transfer", { Member: "bo", Amount: "25" });
    await expect(fact(page, "Balance")).toHaveText("375.00");
    await openTab(page, "Statement");
    await input(page, "Period").selectOption("All time");
    await expect(rowsOf(page, "Entries")).toHaveCount(3);
    await openTab(page, "Settings");
    await expect(changes).toHaveCount(0);
  });

  await test.step("a department's administrator divides its quota", async () => {
    await visit("/projects", cy);
    await button(page, "New project").click();
    const dialog = page.getByRole("dialog");
    await expect(input(dialog, "Department")).toHaveValue("research");
    await fill(dialog, { Name: "robots", "GPU quota": "3" });
    await button(dialog, "Create").click();
    await expect(input(dialog, "GPU quota")).toHaveAccessibleDescription(/a quota of 6/);
    await finish(page, "Create", { "GPU quota": "2" });
    await openTab(page, "Settings");
    await expect(region(page, "Quota and limit")).toBeVisible();
    await expect(region(page, "Clusters")).toHaveCount(0);
    await button(page, "Delete project").click();
    await finish(page, "Delete");
    await expect(rowsOf(page, "Projects")).toHaveText([/^default/, /^vision/]);
    await openTab(page, "Departments");
    await expect(changes).toHaveCount(0);
  });
});
