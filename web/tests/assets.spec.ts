import type { Page } from "@playwright/test";
import { audit, expect, forever, markup, shot, test } from "./fixtures";
import { act, button, finish } from "./fixtures/controls";

function controlsOf(page: Page) {
  const dialog = page.getByRole("dialog");
  return {
    dialog,
    row: (name: string) => page.getByRole("row", { name }),
    field: (name: string) => dialog.getByLabel(name, { exact: true }).first(),
    press: (name: string) => button(page, name).click(),
  };
}

test("secrets and data sources are kept", async ({ server, page, visit, allowError }) => {
  await server.start({ dataSources: { hostPaths: [{ path: server.work }] } });
  await server.cli("department", "create", "ai");
  await server.cli("project", "create", "vision", "--department", "ai");
  const { dialog, row, field, press } = controlsOf(page);
  allowError(/status of 40[09] .*api.v1.*(secrets|data-sources)/);

  await test.step("a secret reaches workloads, and no page", async () => {
    await visit("/secrets");
    await expect(page.getByText("No secrets yet")).toBeVisible();
    await shot(page, "secrets-empty");
    await press("New secret");
    await field("Name").fill("hf token");
    await field("Value").fill("first\n");
    await press("Create");
    await expect(field("Name")).toHaveAttribute("aria-invalid", "true");
    await audit(page);
    await shot(page, "secret-dialog");
    await field("Name").fill("hf-token");
    await finish(page, "Create");
    const printed = () => server.cli("run", "--secret", "KEY=hf-token", "--", "printenv", "KEY");
    expect(await printed()).toBe("first\n");

    await act(page, "hf-token", "Replace value");
    await expect(field("Value")).toBeEmpty();
    const choosing = page.waitForEvent("filechooser");
    await press("Use a file");
    await (
      await choosing
    ).setFiles({ name: "key", mimeType: "text/plain", buffer: Buffer.from("a\nb") });
    await finish(page, "Replace");
    expect(await printed()).toBe("a\nb\n");

    await press("New secret");
    await field("Name").fill("github");
    await field("Belongs to").selectOption("Project vision");
    await field("Value").fill("token");
    await finish(page, "Create");
    await expect(row("github")).toContainText("vision project");
    await audit(page);
    await shot(page, "secrets");
    await act(page, "hf-token", "Delete");
    await finish(page, "Delete");
    await expect(row("hf-token")).toBeHidden();
  });

  await test.step("a data source of each kind is created", async () => {
    await page.getByRole("link", { name: "Data sources" }).click();
    await expect(page.getByText("No data sources yet")).toBeVisible();
    await shot(page, "data-sources-empty");
    const sources: [string, string, string, Record<string, string>, string][] = [
      [
        "code",
        "Project vision",
        "Git repository",
        { URL: "https://git.invalid/lab/code.git", Revision: "v2", "Token secret": "github" },
        "code.git @ v2",
      ],
      [
        "scans",
        "Department ai",
        "S3 bucket",
        { Bucket: "scans", Prefix: "2025/train" },
        "s3://scans/2025/train",
      ],
      [
        "imagenet",
        "Project default",
        "Host path",
        { "Path on the nodes": server.work, Description: markup },
        markup,
      ],
      ["weights", "Project vision", "Kubernetes claim", { Claim: "weights" }, "/data/weights"],
      [
        "keys",
        "Project vision",
        "Secret files",
        { "File name": "token", Secret: "github" },
        "Read-only",
      ],
      [
        "settings",
        "Project default",
        "Config files",
        { "File name": "a.ini", Content: "x=1" },
        "a.ini",
      ],
    ];
    for (const [name, owner, kind, fields, shown] of sources) {
      await press("New data source");
      await field("Belongs to").selectOption(owner);
      await field("Kind").selectOption(kind);
      for (const [label, text] of Object.entries(fields)) await field(label).fill(text);
      await field("Name").fill(name);
      if (/Git|S3|files/.test(kind)) await shot(page, `data-source-${name}`);
      await finish(page, "Create");
      await expect(row(kind)).toContainText(shown);
    }
    await audit(page);
    await shot(page, "data-sources");
  });

  await test.step("an edit can clear a field, and a refusal is shown at its own", async () => {
    await act(page, "code", "Edit");
    await field("Revision").clear();
    await field("Read-only").check();
    await field("Mount path").fill("/etc");
    await press("Save");
    await expect(field("Mount path")).toHaveAttribute("aria-invalid", "true");
    await audit(page);
    await field("Mount path").fill("/src");
    await finish(page, "Save");
    await expect(row("Git repository")).toContainText("code.git/srcRead-only");

    await act(page, "settings", "Edit");
    await press("Add a file");
    await dialog.getByLabel("File name").last().fill("b.ini");
    await dialog.getByRole("button", { name: "Remove file" }).first().click();
    await finish(page, "Save");
    await expect(row("settings")).toContainText("Config filesb.ini/data");
  });

  await test.step("one that is in use is deleted only when that is meant", async () => {
    await server.submit({ command: forever, dataSources: ["imagenet"] });
    await page.getByRole("searchbox").fill("image");
    await expect(row("scans")).toBeHidden();
    await act(page, "imagenet", "Delete");
    await press("Delete");
    await expect(dialog.getByRole("alert")).toContainText("If it is deleted even so, pods");
    await field("Even if live workloads use it").check();
    await finish(page, "Delete");
    await expect(page.getByText("Nothing matches")).toBeVisible();
  });

  await test.step("a member sees them, and has no controls", async () => {
    const token = await server.addUser("grace");
    await server.cli("project", "add-member", "vision", "grace");
    await visit("/data-sources", token);
    await expect(row("scans")).toBeVisible();
    await expect(page.getByRole("button", { name: /^(New data|Actions for)/ })).toHaveCount(0);
  });
});

test("the catalogue leads to new workloads, and administrators keep it", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  await server.start({ licenses: { solver: 8, fluent: 2 } });
  const { dialog, row, field, press } = controlsOf(page);
  const tile = (name: string) => page.getByRole("link", { name });
  await visit("/software");

  await test.step("an entry is added, with errors at their line", async () => {
    allowError(/status of 400 .*api.v1.software/);
    await expect(page.getByText("No templates yet")).toBeVisible();
    await press("Add software");
    await field("Name").fill("solver");
    const definition = `title: Acme Solver\ndescription: '${markup}'\ncommand: ${forever}\nresources: {licenses: {solver: 3}}\n`;
    await field("Definition").fill(`${definition}verzions: []`);
    await press("Add");
    await expect(dialog).toContainText(/Line 5: .*versions/);
    await audit(page);
    await shot(page, "software-editor");
    await field("Definition").fill(`${definition}versions: [{name: "2.10"}, {name: "1.9"}]`);
    await finish(page, "Add");
    await expect(tile("Acme Solver")).toContainText(markup);
  });

  await test.step("licences in use and templates are shown", async () => {
    const id = await server.submit({ software: "solver" });
    await server.cli("template", "save", id, "wing-study");
    await page.reload();
    await expect(row("solver 3 8")).toBeVisible();
    await expect(tile("wing-study")).toHaveAttribute("href", "/workloads/new?template=wing-study");
    await audit(page);
    await shot(page, "software");
    await row("fluent").scrollIntoViewIfNeeded();
    await shot(page, "software-foot");
    await act(page, "wing-study", "Delete");
    await finish(page, "Delete");
    await expect(tile("wing-study")).toBeHidden();
  });

  await test.step("a shipped entry is overridden, and comes back", async () => {
    const shipped = await server.cli("software", "get", "jupyterlab");
    await act(page, "jupyterlab", "Edit");
    const text = await field("Definition").inputValue();
    await field("Definition").fill(text.replace("title: JupyterLab", "title: Notebooks"));
    await finish(page, "Save");
    await expect(tile("Notebooks jupyterlab")).toContainText("Changed");
    expect(await server.cli("software", "get", "jupyterlab")).toBe(
      shipped.replace("title: JupyterLab", "title: Notebooks").replace("shipped", "overriding"),
    );
    await act(page, "jupyterlab", "Delete changes");
    await finish(page, "Delete");
    await act(page, "solver", "Delete");
    await finish(page, "Delete");
    await expect(tile("Acme Solver")).toBeHidden();
  });

  await test.step("a tile and a version lead to the form", async () => {
    await act(page, "ngc-pytorch", "Versions and keys");
    await expect(row("NGC API key")).toContainText("Not set");
    await expect(tile("24.01")).toHaveAttribute("href", /software=ngc-pytorch%3A24.01$/);
    await audit(page);
    await shot(page, "software-versions");
    await page.keyboard.press("Escape");
    await page.getByRole("searchbox").fill("jupyter");
    await expect(tile("vLLM")).toBeHidden();
    await tile("JupyterLab jupyterlab").click();
    await expect(page).toHaveURL(/workloads\/new\?.*software=jupyterlab/);
  });
});
