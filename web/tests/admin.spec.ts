import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { audit, expect, markup, shot, test } from "./fixtures";
import {
  act,
  button,
  dismissNotices,
  downloadCsv,
  fact,
  fill,
  finish,
  input,
  rowOf,
  rowsOf,
} from "./fixtures/controls";
import { codeOf } from "./fixtures/totp";

const password = "correct horse battery";

test("an administrator keeps the users", async ({ server, page, visit, allowError }) => {
  allowError(/status of 40[049] .*api.v1.(users|reload)/);
  await server.start({ signIn: { signUp: true } });
  await server.cli("project", "create", "vision");
  const dialog = page.getByRole("dialog");
  const row = (name: string) => rowOf(page, "Users", new RegExp(`^${name}`));
  const user = async (name: string) =>
    (await server.api.GET("/api/v1/users/{name}", { params: { path: { name } } })).data;
  const redeemLink = async () => {
    const link = await dialog.getByRole("group", { name: "link" }).innerText();
    await finish(page, "Done");
    const body = { secret: link.trim().split("#")[1], password };
    await server.api.POST("/api/v1/links/redeem", { body });
  };

  await test.step("inviting and creating", async () => {
    await visit("/users");
    await expect(page.getByText("Nobody else is here yet")).toBeVisible();
    await shot(page, "users-empty");
    await button(page, "Invite").click();
    await fill(dialog, { Name: "ann", Email: "ann@example.org", "Link expires in": "2d" });
    await input(dialog, "Add to project").selectOption("vision");
    await audit(page);
    await shot(page, "users-invite");
    await button(dialog, "Make a link").click();
    await expect(dialog).toContainText("is not shown again");
    await shot(page, "users-link");
    await redeemLink();
    await expect(button(page, "Invite")).toBeFocused();
    expect(await user("ann")).toMatchObject({ hasPassword: true, roles: [{ project: "vision" }] });

    await button(page, "New user").click();
    await fill(dialog, { Name: "pipeline", Email: markup });
    await button(dialog, "Create").click();
    await expect(input(dialog, "Email")).toHaveAccessibleDescription(/<img src=x.* not an address/);
    await finish(page, "Create", { Email: "" });
    await dismissNotices(page);
    await act(page, "pipeline", "Edit");
    await finish(page, "Save", { Email: "ci@example.org" });
    await expect(button(page, "Actions for pipeline")).toBeFocused();
    await expect(row("pipeline")).toContainText("ci@example.org");
    // A personal server has no other administrators or accounts.
    if (process.getuid?.() === 0) {
      await act(page, "pipeline", "Edit");
      await input(dialog, "Administrator").check();
      await finish(page, "Save", { "Unix account": "nobody" });
      await expect(row("pipeline")).toContainText(/Administrator.*nobody/);
    }
    await dismissNotices(page);
  });

  await test.step("sign-ups", async () => {
    for (const name of ["bo", "mallory"]) {
      const body = { name, email: `${name}@example.org`, password };
      await server.api.POST("/api/v1/sign-ups", { body });
    }
    await page.reload();
    await expect(rowsOf(page, "Sign-ups")).toHaveCount(2);
    await audit(page);
    await shot(page, "users");
    await button(page, "Reject mallory").click();
    await finish(page, "Reject");
    await button(page, "Approve bo").click();
    await finish(page, "Approve");
    await expect(row("bo")).toContainText("Active");
    await expect(rowsOf(page, "Sign-ups")).toHaveCount(0);
    await dismissNotices(page);
  });

  await test.step("deactivating, and finding", async () => {
    await act(page, "pipeline", "Invite");
    await button(dialog, "Make a link").click();
    await redeemLink();
    await act(page, "bo", "Deactivate");
    await finish(page, "Deactivate");
    await input(page, "State").selectOption("Deactivated");
    await expect(rowsOf(page, "Users")).toHaveText([/^bo/]);
    await act(page, "bo", "Activate");
    await finish(page, "Activate");
    await expect(page.getByText("No user matches")).toBeVisible();
    await input(page, "State").selectOption("");
    await input(page, "Search users").fill("vision");
    await expect(rowsOf(page, "Users")).toHaveText([/^ann/]);
  });

  await test.step("the configuration is reloaded, or its mistake is shown", async () => {
    const file = join(server.home, "config.yaml");
    const before = readFileSync(file, "utf8");
    await visit("/server");
    await expect(fact(page, "Configuration")).toHaveText(file);
    writeFileSync(file, before.replace("signUp", "singUp"));
    await button(page, "Reload configuration").click();
    await expect(page.getByRole("alert")).toContainText("singUp");
    await audit(page);
    await shot(page, "server");
    // Linking an account asks the provider nothing, so any address of ours will do.
    const oidc = JSON.stringify({ issuer: server.url, clientId: "drover" });
    writeFileSync(file, before.replace('"signUp":true', `"oidc":${oidc}`));
    await button(page, "Reload configuration").click();
    await expect(page.getByText("Reloaded the configuration")).toBeVisible();
  });

  await test.step("a user's page", async () => {
    const ann = server.apiOf((await server.cli("token", "create", "--user", "ann")).trim());
    const secret = (await ann.POST("/api/v1/me/totp")).data?.secret ?? "";
    await ann.POST("/api/v1/me/totp/confirm", { body: { code: codeOf(secret) } });
    await server.api.POST("/api/v1/tokens", { body: { user: "ann", name: "nightly-export" } });
    await visit("/users");
    await page.getByRole("link", { name: "ann", exact: true }).click();
    await expect(rowOf(page, "Roles", "vision")).toContainText("Member");
    await expect(page.getByRole("row", { name: "nightly-export" })).toBeVisible();
    await act(page, "ann", "Link company account");
    await finish(page, "Link", { Subject: markup });
    await expect(fact(page, "Company account")).toContainText(markup);
    await dismissNotices(page);
    await audit(page);
    await shot(page, "user");
    await act(page, "ann", "Unlink company account");
    await finish(page, "Unlink");
    await expect(fact(page, "Signs in with")).toHaveText("Password, Authenticator");
    await act(page, "ann", "Remove authenticator");
    await finish(page, "Remove");
    await expect(fact(page, "Signs in with")).toHaveText("Password");
    await act(page, "ann", "Reset password");
    await button(dialog, "Make a link").click();
    await redeemLink();
    await expect(ann.GET("/api/v1/me")).rejects.toThrow("Unauthenticated");
  });
});

test("types are mapped, and the audit log tells of it", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  allowError(/status of 400 .*api.v1.audit/);
  await server.start();
  const ann = await server.addUser("ann");
  const dialog = page.getByRole("dialog");
  const entries = rowsOf(page, "Audit log");
  const filter = async (label: string, value: string) => {
    await input(page, label).fill(value);
    await input(page, label).press("Enter");
  };

  await test.step("a mapping is changed and reset", async () => {
    const training = rowOf(page, "Workload types", "training").getByRole("cell");
    await visit("/workload-types");
    await act(page, "training", "Edit");
    await input(dialog, "Category").selectOption("Build");
    await input(dialog, "Priority").selectOption("medium-high");
    await input(dialog, "Preemptible").uncheck();
    await finish(page, "Save");
    await expect(training).toContainText(["training", "Build", "medium-high", "No"]);
    await expect(rowOf(page, "Priority classes", "medium-high")).toContainText("training");
    await act(page, "training", "Reset to default");
    await finish(page, "Reset");
    await expect(training).toHaveText(["training", "Train", "low", "Yes", ""]);
    await dismissNotices(page);
    await audit(page);
    await shot(page, "workload-types");
  });

  await test.step("the log's pages, filters and entries", async () => {
    await Promise.all(
      Array.from({ length: 50 }, (_, i) =>
        server.api.POST("/api/v1/projects", { body: { name: `team-${i}`, quota: { cpus: 1 } } }),
      ),
    );
    await server.cli("credit", "grant", "team-1", 5000);
    await visit("/audit");
    await expect(entries.first()).toContainText("grantCredit");
    const refused = server
      .apiOf(ann)
      .POST("/api/v1/users/{name}/deactivate", { params: { path: { name: markup } } });
    await expect(refused).rejects.toThrow("Forbidden");
    await button(page, "Refresh").click();
    await expect(entries.first()).toContainText("<img");
    await shot(page, "audit");
    await button(page, "Next page").click();
    await expect(entries.filter({ hasText: "updateWorkloadType" })).toHaveCount(2);

    await filter("Object", "projects/team-1");
    await expect(page).toHaveURL(/audit\?object=projects%2Fteam-1$/);
    await expect(entries).toHaveText([/grantCredit/, /createProject/]);
    await audit(page);
    await entries.first().getByRole("button").click();
    await expect(dialog.getByRole("group", { name: "summary" })).toContainText("5000");
    await audit(page);
    await shot(page, "audit-entry");
    await finish(page, "Only this action");
    await expect(entries).toHaveCount(1);
    expect((await downloadCsv(page)).lines).toEqual([
      expect.stringMatching(/^id,at,user/),
      expect.stringContaining("grantCredit"),
    ]);
    await filter("Action", "grantCredits");
    await expect(page.getByText("Did you mean grantCredit?")).toBeVisible();
    await button(page, "Clear").click();

    await input(page, "Outcome").selectOption("Refused");
    await filter("User", "ann");
    await filter("From", "2020-01-01T00:00");
    await page.reload();
    await expect(entries).toHaveText([/deactivateUser/]);
    await filter("Before", "2020-02-01T00:00");
    await expect(page.getByText("No entries")).toBeVisible();
    await shot(page, "audit-empty");
  });

  await test.step("anybody else is kept out", async () => {
    for (const path of ["/users", "/users/ann", "/server", "/audit"]) {
      await visit(path, ann);
      await expect(page.getByText("This page is for the server's administrators.")).toBeVisible();
    }
    await visit("/workload-types", ann);
    await expect(rowsOf(page, "Workload types")).toHaveCount(4);
    await expect(page.getByRole("button", { name: "Actions for" })).toHaveCount(0);
  });
});
