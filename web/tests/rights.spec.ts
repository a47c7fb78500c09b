import { expect, forever, need, shot, test } from "./fixtures";
import { button, finish, openTab } from "./fixtures/controls";
import { box, create, drop, fill, outlook } from "./fixtures/forms";
import { tableOf } from "./fixtures/table";

test("a member does all with their own workload", async ({ server, page, visit }) => {
  need(process.getuid?.() === 0, "root");
  await server.start();
  const ann = await server.addUser("ann", "--unix-account", "nobody");
  await server.cli("project", "add-member", "default", "ann");
  const panel = page.getByRole("tabpanel");
  const status = page.getByRole("group", { name: "Status and reason" });
  const { tick, bar, expectNames } = tableOf(page);

  await visit("/", ann);
  await page.getByRole("link", { name: "New batch job" }).click();
  await fill(page, { Name: "mine", Command: forever });
  await expect(outlook(page)).toContainText("Starts now");
  const id = await create(page);

  await test.step("they reach into it", async () => {
    await openTab(page, "Logs");
    await expect(panel.getByRole("log")).toHaveText("ready");
    await openTab(page, "Files");
    await drop(panel.getByRole("table"), "note.txt", "dropped");
    await expect(panel.getByRole("link", { name: "note.txt" })).toBeVisible();
    await openTab(page, "Terminal");
    await expect(panel.getByRole("status", { name: "Session" })).toHaveText("Connected");
    await page.keyboard.type("echo $(id -un) $(cat note.txt)\n");
    await expect(panel).toContainText("nobody dropped");
  });

  await test.step("as a viewer, they only look at it", async () => {
    await server.cli("project", "add-member", "default", "ann", "--role", "viewer");
    await page.reload();
    await expect(panel).toContainText("You are only a viewer");
    await openTab(page, "Files");
    await expect(panel.getByRole("link", { name: "note.txt" })).toBeVisible();
    await expect(page.getByRole("button", { name: /^(Stop|Delete|More|Upload)/ })).toHaveCount(0);
    await server.cli("project", "add-member", "default", "ann", "--role", "member");
    await page.reload();
  });

  await test.step("they stop, run and copy it", async () => {
    await button(page, "Stop").click();
    await expect(status).toContainText("Stopped");
    await button(page, "Run").click();
    await expect(status).toContainText("Running");
    await page.getByRole("link", { name: "Make a copy" }).click();
    await expect(box(page, "Name")).toHaveValue("mine-2");
    await button(page, "Create workload").click();
    await expect(page.getByRole("heading", { name: "mine-2" })).toBeVisible();
  });

  await test.step("of a selection, only their own are deleted", async () => {
    await server.submit({ name: "theirs", command: forever });
    await visit("/workloads", ann);
    for (const name of ["theirs", "mine", "mine-2"]) await tick(name).click();
    await shot(page, "workloads-member");
    await button(bar, "Delete 2").click();
    await finish(page, "Delete");
    await expectNames(["theirs"]);
    expect((await server.workload(id)).deletedAt).not.toBeNull();
  });
});

test("a read-only token is offered no change", async ({ server, page, visit }) => {
  await server.start({ signIn: { signUp: true } });
  await server.cli("department", "create", "research");
  await server.cli("project", "create", "vision", "--department", "research");
  await server.cli("user", "create", "ann");
  await server.cli("project", "add-member", "vision", "ann");
  await server.cli("credit", "grant", "vision", 500);
  await server.cli("credit", "transfer", "vision", 100, "--to", "ann");
  await server.api.POST("/api/v1/projects/{name}/data-sources", {
    params: { path: { name: "vision" } },
    body: { name: "scans", configFiles: { classes: "cat" } },
  });
  await server.cli("secret", "set", "hf-token", "--from-file", `${server.home}/config.yaml`);
  const body = { name: "bo", email: "bo@example.org", password: "correct horse battery" };
  await server.api.POST("/api/v1/sign-ups", { body });
  const id = await server.submit({ name: "resnet", command: forever });
  await server.waitFor(id, "Running");
  await server.cli("template", "save", id, "nightly");
  const token = (await server.cli("token", "create", "--read-only")).trim();

  const main = page.getByRole("main");
  const verbs = [
    "New|Create|Add(?! filter)|Invite|Approve|Reject|Edit|Set|Save|Grant|Withdraw|Transfer|Import",
    "Reload|Stop|Run$|Make a copy|Delete|More actions|Upload|Terminal|Actions for",
  ];
  const name = new RegExp(`^(${verbs.join("|")})\\b`);
  const changes = main.getByRole("button", { name }).or(main.getByRole("link", { name }));
  const note = "read-only token";
  // Each has a control for an administrator, by the time that it shows this text.
  const pages = {
    [`/workloads?open=${id}&tab=pods`]: `${id}-1-0`,
    [`/workloads/${id}?tab=files`]: "process_output.log",
    [`/workloads/${id}?tab=terminal`]: note,
    "/workloads/new": note,
    "/projects": "research",
    "/projects?tab=departments": "research",
    "/projects/vision?tab=members": "ann",
    "/projects/vision?tab=credit": "Sub-wallets and budgets",
    "/projects/vision?tab=settings": note,
    "/departments/research": "vision",
    "/departments/research?tab=settings": note,
    "/pools": "CPUs",
    "/advisor?tab=policies": "vision",
    "/advisor?tab=profiles": "No profiles yet",
    "/advisor?tab=catalogue": "mlperf",
    "/data-sources": "scans",
    "/secrets": "hf-token",
    "/users": "Waiting for approval",
    "/users/ann": "No tokens or sessions",
    "/users/bo": "bo@example.org",
    "/workload-types": "Deploy",
    "/server": "Version",
  };
  await visit("/software", token);
  await button(page, "Actions for jupyterlab").click();
  await expect(page.getByRole("menuitem")).toHaveText(["Versions and keys"]);
  await expect(page.getByRole("row", { name: "nightly" })).toBeVisible();
  await expect(
    changes.filter({ hasText: /./ }).or(button(page, "Actions for nightly")),
  ).toHaveCount(0);
  for (const [path, text] of Object.entries(pages)) {
    await page.goto(server.url + path);
    await expect(main, path).toContainText(text);
    await expect(changes, path).toHaveText([]);
  }
});
