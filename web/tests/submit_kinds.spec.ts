import { audit, expect, forever, markup, shot, test } from "./fixtures";
import { button } from "./fixtures/controls";
import {
  box,
  byShell,
  create,
  createThreeWays,
  drop,
  file,
  fill,
  outlook,
  pick,
  unfold,
} from "./fixtures/forms";

const refusals = /status of 4\d\d .*api.v1.(workloads|specs|tables|advice)/;

test("software with a key, a model server and sweeps", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  allowError(refusals);
  await server.start();
  await server.api.PUT("/api/v1/software/{name}", {
    params: { path: { name: "solver" } },
    body: {
      title: "Acme Solver",
      description: markup,
      command: "echo $RELEASE ${#SOLVER_KEY}",
      versions: ["2.1", "1.9"].map((name) => ({ name, env: { RELEASE: name } })),
      credentials: [{ variable: "SOLVER_KEY", secret: "solver-key", title: "Licence key" }],
    },
  });

  await test.step("a licence key is kept as a secret, and nowhere else", async () => {
    await visit("/workloads/new?software=jupyterlab");
    await expect(page.getByRole("tab", { selected: true }).first()).toHaveText("Workspace");
    await expect(page.getByRole("button", { name: "JupyterLab", pressed: true })).toBeVisible();
    await expect(outlook(page)).toContainText("Starts now");
    await shot(page, "new-workspace");
    await page.getByRole("tab", { name: "Batch job" }).click();
    await page.getByRole("button", { name: "Acme Solver" }).click();
    await expect(page.getByText(markup)).toBeVisible();
    await box(page, "Version").selectOption("1.9");
    await fill(page, { Name: "solver" });
    await button(page, "Create workload").click();
    await expect(box(page, "Licence key")).toBeFocused();
    await shot(page, "new-software");
    await box(page, "Licence key").fill("hush-1234");
    await button(page, "Save Licence key").click();
    await expect(outlook(page)).toContainText("Starts now");
    expect(
      await page.evaluate(() => document.body.textContent + JSON.stringify(sessionStorage)),
    ).not.toContain("hush");
    const { id } = await createThreeWays(page, server);
    await server.waitFor(id, "Completed");
    expect(await server.cli("logs", id)).toBe("1.9 9\n");
  });

  await test.step("inference scales", async () => {
    await visit("/workloads/new?kind=inference&software=llama.cpp:host");
    await fill(page, { Model: "tiny.gguf" });
    await unfold(page, "Variables and secrets");
    await button(page, "Add variable").click();
    await fill(page, { "Name of variable 1": "SERVER_FLAGS", "Value of variable 1": "-c 512" });
    await fill(page, {
      Name: "llama",
      Command: forever,
      "Fewest replicas": "0",
      "Most replicas": "4",
      Target: "8",
    });
    await expect(box(page, "Scale on")).toHaveAccessibleDescription(/throughput or latency\./);
    await box(page, "Scale on").selectOption("Requests under way");
    await page.getByLabel("Public").check();
    await expect(outlook(page)).toContainText("Starts now");
    await shot(page, "new-inference");
    const serving = {
      minReplicas: 0,
      maxReplicas: 4,
      metric: "concurrency",
      target: 8,
      public: true,
    };
    const env = { MODEL: "tiny.gguf", SERVER_FLAGS: "-c 512" };
    expect((await createThreeWays(page, server)).spec).toMatchObject({ serving, env });
  });

  await test.step("a sweep draws samples, and shows the first", async () => {
    await visit("/workloads/new?kind=sweep");
    await fill(page, { Name: "beam", Command: "cat input.dat" });
    await box(page, "Method").selectOption("Latin hypercube");
    await fill(page, { Samples: "3", Seed: "7" });
    const load = page.getByRole("group", { name: "Parameter 1" });
    const solver = page.getByRole("group", { name: "Parameter 2" });
    await button(page, "Add parameter").click();
    await box(load, "Takes").selectOption("Normal");
    await fill(load, { Name: "load", Mean: "2e3", "Std. dev.": "-1" });
    await expect(box(load, "Std. dev.")).toHaveAccessibleDescription(/over 0/);
    await fill(load, { "Std. dev.": "50" });
    await button(page, "Add parameter").click();
    await fill(solver, { Name: "solver" });
    await box(solver, "Values").pressSequentially("cg,1.50,");
    await pick(page, "Choose templates", file("input.dat.in", "load = ${load}\n"));
    await expect(page.getByRole("table", { name: "Samples" }).getByRole("row")).toHaveCount(4);
    const shown = await page.getByRole("group", { name: "input.dat" }).locator("pre").textContent();
    await audit(page);
    await page.getByRole("table", { name: "Samples" }).scrollIntoViewIfNeeded();
    await shot(page, "new-sweep");
    const { id, spec } = await createThreeWays(page, server);
    expect(spec.sweep?.parameters).toEqual({
      load: { distribution: "normal", mean: 2000, stddev: 50 },
      solver: { values: ["cg", "1.50"] },
    });
    await server.waitFor(id, "Completed");
    expect(await server.cli("logs", `${id}_1`)).toBe(shown);
  });

  await test.step("a table is taken as a spreadsheet saves it", async () => {
    await visit("/workloads/new?kind=sweep");
    await fill(page, { Name: "wing", Command: 'echo "$gap"' });
    await box(page, "Method").selectOption("table");
    await pick(page, "Choose a table", file("runs.csv", "gap\n1\n#DIV/0!\n"));
    await expect(page.getByText("runs.csv, line 3")).toBeVisible();
    const saved = `\ufeffWing study\r\n\r\ngap;note\r\n0,5;${markup}\r\n1,5;fine\r\n`;
    await pick(page, "Choose a table", file("runs.csv", Buffer.from(saved, "utf16le")));
    await expect(page.getByRole("table", { name: "Samples" })).toContainText(`0.5${markup}`);
    await expect(page.getByRole("note").filter({ hasText: "runs.csv:3" })).toBeVisible();
    await shot(page, "new-table");
    expect((await createThreeWays(page, server)).spec.sweep?.table).toMatchObject({
      columns: ["gap", "note"],
    });
  });
});

test("YAML and job scripts are read by the server, with errors at their line", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  allowError(refusals);
  await server.start({ queues: [{ name: "short", maxTime: "1h" }] });
  await visit("/workloads/new?kind=yaml");
  await expect(outlook(page)).toContainText("Nothing to run yet");
  await shot(page, "yaml-empty");

  await test.step("pasted YAML asks for the files that it names", async () => {
    const yaml = box(page, "YAML");
    const start = "name: beam\ncommand: cat data.txt deck\n";
    await yaml.fill(`${start}resources:\n  cpu: 1\n`);
    await expect(yaml).toHaveAccessibleDescription(/^Line 4: .*cpus/);
    await button(page, "Show where").click();
    await expect(yaml).toHaveJSProperty("selectionStart", `${start}resources:\n`.length);
    await audit(page);
    await shot(page, "yaml-error");
    await yaml.fill(
      `${start}inputs: [data.txt]\nsweep:\n  table: runs.csv\n  templates: [deck.in]\n`,
    );
    await expect(yaml).toHaveAccessibleDescription(/^Line 3: .*data.txt/);
    const latin = Buffer.from("\xb5=${x}", "latin1");
    await pick(
      page,
      "Choose files",
      file("data.txt", "data "),
      file("runs.csv", "x\n7\n"),
      file("deck.in", latin),
    );
    await expect(outlook(page)).toContainText(/Starts now.*beam/);
    await shot(page, "yaml-full");
    const id = await create(page);
    await server.waitFor(id, "Completed");
    expect(await byShell(server, `drover logs ${id}_1 | tr '\\265' u`)).toBe("data u=7");
  });

  await test.step("a dropped manifest may have several workloads", async () => {
    const job = (name: string) =>
      `apiVersion: batch/v1\nkind: Job\nmetadata: {name: ${name}}\nspec:\n  suspend: true\n  template:\n    spec:\n      containers: [{name: main, image: "127.0.0.1:1/none"}]\n`;
    await visit("/workloads/new?kind=yaml");
    await drop(box(page, "YAML"), "jobs.yaml", `${job("one")}---\n${job("two")}`);
    await button(page, "Create 2 workloads").click();
    await expect(page.getByText("Created one, two")).toBeVisible();
  });

  await test.step("a script from Windows is opened, and a queue's refusal finds its line", async () => {
    const script = (time: string) =>
      `#!/bin/sh\r\n#SBATCH -J fit\r\n#SBATCH --time=${time}\r\necho $SLURM_JOB_NAME\r\n`;
    await visit("/workloads/new?kind=script");
    await pick(
      page,
      "Open a file",
      file("fit.sbatch", Buffer.from(`\ufeff${script("9:00:00")}`, "utf16le")),
    );
    await expect(box(page, "Script")).toHaveAccessibleDescription(/^Line 3: .*1h/);
    await shot(page, "script-error");
    await box(page, "Script").fill(script("30"));
    await box(page, "Project").selectOption("default");
    await expect(page.getByRole("group", { name: "command" })).toHaveText(
      "drover submit -f fit.sbatch --project default",
    );
    await page.keyboard.press("Control+Enter");
    await expect(page).toHaveURL(/\/workloads\/\d+/);
    await server.waitFor("fit", "Completed");
    expect(await server.cli("logs", "fit")).toBe("fit\n");
  });
});
