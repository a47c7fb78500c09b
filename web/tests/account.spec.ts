import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { audit, expect, markup, need, shot, test } from "./fixtures";
import { hasProvider, Provider } from "./fixtures/provider";
import { codeOf } from "./fixtures/totp";

const password = "seven red kites";
const newPassword = "a quite new phrase";

/** The page's controls, by their exact names. */
function controlsOf(page: Page) {
  const field = (label: string) => page.getByLabel(label, { exact: true });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const submit = async (values: Record<string, string>) => {
    for (const [label, value] of Object.entries(values)) await field(label).fill(value);
    await page.keyboard.press("Enter");
  };
  const look = async (name: string) => {
    await audit(page);
    await shot(page, name);
  };
  return {
    field,
    button,
    submit,
    look,
    heading: (name: string) => page.getByRole("heading", { name, exact: true }),
    signOut: async (user: string) => {
      await button(`Account: ${user}`).click();
      await page.getByRole("menuitem", { name: "Sign out" }).click();
      await expect(field("User name")).toBeVisible();
    },
    /** Gives the recovery codes. */
    enrol: async () => {
      await submit({ Code: codeOf(await field("key").locator("pre").innerText()) });
      const codes = field("Recovery codes").getByRole("listitem");
      await expect(codes).toHaveCount(10);
      return codes.allInnerTexts();
    },
  };
}

test("a newcomer signs up, adds the required authenticator, and keeps their own sign-in", async ({
  server,
  page,
  allowError,
}) => {
  allowError(/status of 40[0139] .*api.v1.(sign-ups|sessions|me\/(password|totp)|links)/);
  await server.start({ signIn: { signUp: true, requireTotp: true } });
  const { field, button, submit, look, heading, signOut, enrol } = controlsOf(page);
  let codes: string[] = [];

  await test.step("sign-up shows each error at its field, and waits for approval", async () => {
    await page.goto(server.url);
    await expect(field("User name")).toBeFocused();
    await look("sign-in");
    await page.getByRole("link", { name: "ask for an account" }).click();
    await field("Email").fill("ann@example.org");
    await submit({ "User name": "ann", Password: "short", "Password again": "shirt" });
    await expect(field("Password again")).toHaveAccessibleDescription("The two passwords differ.");
    await submit({ "Password again": "short" });
    await expect(field("Password")).toHaveAccessibleDescription(/fewer than 12 characters/);
    await look("sign-up");
    await submit({ Password: password, "Password again": password });
    await expect(heading("Waiting for approval")).toBeVisible();
    await shot(page, "sign-up-waiting");
  });

  await test.step("sign-in says why not, and returns to the page that was asked for", async () => {
    await page.goto(`${server.url}/profile?from=mail`);
    await submit({ "User name": "ann", Password: password });
    await expect(page.getByRole("alert")).toContainText("waits for approval");
    await server.cli("user", "approve", "ann");
    await server.cli("project", "create", "vision");
    await server.cli("project", "add-member", "vision", "ann", "--role", "administrator");
    await submit({ Password: newPassword });
    await expect(page.getByRole("alert")).toContainText("the password is wrong");
    await submit({ Password: password });
    await expect(page.getByRole("img", { name: "QR code" })).toBeVisible();
    await submit({ Code: "12345" });
    await expect(field("Code")).toHaveAccessibleDescription(/wrong/);
    await look("totp-required");
    codes = await enrol();
    await look("recovery-codes");
    const saving = page.waitForEvent("download");
    await button("Download").click();
    expect(readFileSync(await (await saving).path(), "utf8")).toBe(`${codes.join("\n")}\n`);
    await button("I have saved them").click();
    await expect(page.getByRole("row", { name: "vision" })).toContainText("Administrator");
    await expect(page).toHaveURL(`${server.url}/profile?from=mail`);
    await shot(page, "profile-member");
  });

  await test.step("the password changes, and the next sign-in takes a code", async () => {
    await button("Change password").click();
    const twice = { "New password": newPassword, "New password again": newPassword };
    await submit({ "Current password": "not this", ...twice });
    await expect(field("Current password")).toHaveAccessibleDescription(/wrong/);
    await look("password");
    await submit({ "Current password": password });
    await expect(page.getByRole("dialog")).toBeHidden();
    await signOut("ann");
    await submit({ "User name": "ann", Password: newPassword });
    await button("Start again").click();
    await button("Sign in").click();
    await expect(field("Code")).toBeFocused();
    await look("code");
    await submit({ Code: "12345" });
    await expect(field("Code")).toHaveAccessibleDescription(/wrong/);
    await submit({ Code: codes[0] ?? "" });
    await expect(page.getByText("On, with 9 recovery codes left.")).toBeVisible();
  });

  await test.step("a reset link is no way around the code", async () => {
    await signOut("ann");
    await page.goto((await server.cli("user", "reset-password", "ann")).trim());
    await expect(heading("Choose a new password")).toBeVisible();
    await submit({ Password: password, "Password again": password });
    await submit({ Code: codes[1] ?? "" });
    await expect(button("Account: ann")).toBeVisible();
  });

  await test.step("without its authenticator, the session must enrol again", async () => {
    await page.goto(`${server.url}/profile`);
    await button("Remove authenticator").click();
    await look("totp-removal");
    allowError(/status of 403 /);
    await submit({ Code: codes[2] ?? "" });
    await expect(heading("Add an authenticator")).toBeVisible();
    await button("Sign out").click();
    await expect(heading("Sign in")).toBeVisible();
  });
});

test("links and tokens let people in, and end", async ({ server, page, allowError }) => {
  allowError(/status of 401 /);
  await server.start({ signIn: { signUp: false } });
  const { field, button, submit, look, heading, signOut, enrol } = controlsOf(page);
  const admin = (await server.api.GET("/api/v1/me")).data?.name ?? "";
  const newLink = async () => (await server.cli("console", "--no-browser")).trim();
  const row = (name: string) => page.getByRole("row").filter({ hasText: name });
  let token = "";

  await test.step("a sign-in link works once, and leaves no secret in the address", async () => {
    const link = await newLink();
    await page.goto(link);
    await expect(page).toHaveURL(`${server.url}/`);
    await signOut(admin);
    await page.goto(link);
    await expect(page.getByRole("alert")).toContainText("has expired or was used");
    expect(page.url()).not.toContain("drover_");
    await expect(page.getByRole("link", { name: "ask for an account" })).toBeHidden();
    await page.goto(`${server.url}/sign-up`);
    await expect(heading("This server takes no sign-ups")).toBeVisible();
  });

  await test.step("an invitation sets a password and signs in", async () => {
    await page.goto(`${server.url}/invitation`);
    await expect(heading("This link is incomplete")).toBeVisible();
    await page.goto((await server.cli("user", "invite", "bo")).trim());
    await expect(heading("Welcome to Drover")).toBeVisible();
    await look("invitation");
    await submit({ Password: password, "Password again": password });
    await expect(button("Account: bo")).toBeVisible();
  });

  await test.step("another's link does not take over unasked", async () => {
    await page.goto(await newLink());
    await expect(heading("Change account?")).toBeVisible();
    await look("change-account");
    await button("Stay as bo").click();
    await expect(button("Account: bo")).toBeVisible();
    await page.goto(await newLink());
    await button(`Sign in as ${admin}`).click();
    await button(`Account: ${admin}`).click();
    await page.getByRole("menuitem", { name: "Profile and tokens" }).click();
  });

  await test.step("the profile sets a first password, and adds an authenticator", async () => {
    await button("Set a password").click();
    await submit({ "New password": password, "New password again": password });
    await expect(button("Change password")).toBeVisible();
    await button("Add authenticator").click();
    await expect(field("Code")).toBeVisible();
    await look("totp-dialog");
    await enrol();
    await button("I have saved them").click();
    await expect(page.getByText("On, with 10 recovery codes left.")).toBeVisible();
  });

  await test.step("a token is shown once, and its name stays text", async () => {
    await button("New token").click();
    await field("Expires").selectOption("In a week");
    await field("Read-only").check();
    await look("token-new");
    await submit({ Name: markup });
    await button("Copy token").click();
    await look("token-shown");
    token = await page.evaluate(() => navigator.clipboard.readText());
    await button("Done").click();
    await expect(row(markup)).toContainText(/Read-onlyAPI token.*in [67]d/);
    await expect(page.getByText(token)).toBeHidden();
    await look("profile");
  });

  await test.step("revoking a token refuses it, and revoking this session signs out", async () => {
    const spare = await server.api.POST("/api/v1/tokens", { body: { name: "nightly" } });
    await page.reload();
    await button("Revoke nightly").click();
    await look("token-revoke");
    await button("Revoke").click();
    await expect(row("nightly")).toBeHidden();
    await row("This browser").getByRole("button").click();
    await button("Revoke").click();
    await button("use an API token").click();
    await submit({ Token: spare.data?.token ?? "" });
    await expect(field("Token")).toHaveAccessibleDescription(/was revoked/);
    await look("sign-in-token");
  });

  await test.step("a pasted token gives what it has, until it is revoked", async () => {
    await submit({ Token: ` ${token} ` });
    await expect(page.getByText("signed in with a read-only token")).toBeVisible();
    await expect(row(markup)).toContainText("This browser");
    await expect(page.getByRole("button", { name: /Revoke|New token|password/ })).toHaveCount(0);
    const id = (await server.apiOf(token).GET("/api/v1/me")).data?.tokenId;
    await server.cli("token", "revoke", String(id));
    await page.reload();
    await expect(heading("Sign in")).toBeVisible();
  });
});

test("the company's provider signs people in", async ({ server, page, allowError }) => {
  need(hasProvider, "oidc-provider");
  allowError(/status of 40[13] .*oidc.sessions/);
  await server.start();
  const { button, look, submit, signOut, enrol } = controlsOf(page);
  const company = button("Continue with your company account");
  const provider = new Provider(server, { "s-ann": { preferred_username: "ann" } });
  try {
    await provider.connect(page);
    await page.goto(`${server.url}/profile`);
    await expect(company).toBeVisible();
    await look("sign-in-company");

    await company.click();
    await page.getByRole("link", { name: "Cancel" }).click();
    await expect(page.getByRole("alert")).toContainText("access_denied");

    await company.click();
    await page.getByPlaceholder("login").fill("s-ann");
    await page.getByPlaceholder("password").fill("any");
    await button("Sign-in").click();
    await button("Continue").click();
    await expect(page.getByText(`s-ann at ${provider.issuer}`)).toBeVisible();
    await expect(page).toHaveURL(`${server.url}/profile`);

    await button("Add authenticator").click();
    const [recoveryCode = ""] = await enrol();
    await button("I have saved them").click();
    await signOut("ann");
    await company.click();
    await submit({ Code: recoveryCode });
    await expect(button("Account: ann")).toBeVisible();
  } finally {
    provider.close();
  }
});
