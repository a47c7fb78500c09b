import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Route } from "@playwright/test";
import { audit, expect, forever, markup, pool, shot, test } from "./fixtures";
import { button } from "./fixtures/controls";
import {
  box,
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
const awkward = `it's "$HOME" \`id\` \\ #: é\u2028😀\n  END\nEND\n\t`;
const site = {
  pools: [
    {
      ...pool,
      name: "h100",
      gpus: 8,
      gpuModel: "H100",
      price: { gpuHour: 58 },
      hardware: { carbonIntensity: 380 },
    },
    {
      ...pool,
      name: "l4",
      gpus: 2,
      gpuModel: "L4",
      price: { gpuHour: 9 },
      hardware: { carbonIntensity: 40 },
    },
  ],
  queues: [{ name: "normal" }, { name: "short", maxTime: "4h", priceFactor: 0.5 }],
  licenses: { fluent: 4 },
};

test("the form, its YAML and its command make one spec, and a copy keeps all of it", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  allowError(refusals, /ERR_FAILED .*uploads/);
  await server.start(site);
  await server.cli("project", "create", "vision");
  await server.cli("credit", "grant", "vision", 5000);
  const path = { name: "vision" };
  await server.api.POST("/api/v1/projects/{name}/data-sources", {
    params: { path },
    body: { name: "imagenet", configFiles: { classes: "cat" } },
  });
  writeFileSync(join(server.work, "token"), "hf_hush");
  await server.cli("secret", "set", "hf-token", "--from-file", "token");

  await test.step("the menu leads to an empty form", async () => {
    await visit("/workloads");
    await button(page, "New workload").first().click();
    await expect(page.getByRole("menuitem")).toHaveCount(7);
    await shot(page, "new-menu");
    await page.getByRole("menuitem", { name: "Training" }).click();
    await expect(outlook(page)).toContainText("Nothing to run yet");
    await expect(page.getByRole("row", { name: "h100" })).toContainText("0.00");
    await shot(page, "new-empty");
  });

  await test.step("the outlook follows the fields", async () => {
    await box(page, "Project").selectOption("vision");
    await expect(page.getByText("Its balance is 5,000.00 credits.")).toBeVisible();
    await fill(page, {
      Name: "resnet-50",
      Command: "torchrun train.py --epochs 90",
      GPUs: "2",
      Memory: "16Gi",
    });
    await expect(outlook(page)).toContainText(/Starts now.*116.00 credits an hour.*No bound/);
    await expect(page.getByRole("row", { name: "h100" })).toContainText(/H100.*8 of 8.*116.00/);
    await page.getByRole("checkbox", { name: "h100" }).check();
    await fill(page, { "Time limit": "2h" });
    await expect(outlook(page)).toContainText(/At most232.\d\d credits/);
  });

  await test.step("an upload is waited for, and may be tried again", async () => {
    const files = page.getByRole("list", { name: "Files" }).getByRole("listitem");
    const held: Route[] = [];
    await page.route(/v1.uploads/, (route) => void held.push(route), { times: 1 });
    await pick(page, "Choose files", file("train.py", "#!/bin/sh\necho trained"));
    await expect(page.getByRole("meter", { name: "Uploading train.py" })).toBeVisible();
    await expect(button(page, "Uploading files")).toBeDisabled();
    await expect.poll(() => held.length).toBe(1);
    await held[0]?.abort();
    await button(page, "Create workload").click();
    await expect(button(page, "Try again")).toBeFocused();
    await page.keyboard.press("Enter");
    await expect(files).toHaveText(["train.py"]);
    await drop(page.getByText("or drop them here"), `${markup}.txt`, "dropped");
    await expect(files).toHaveText(["train.py", `${markup}.txt`]);
    await shot(page, "new-training");
  });

  await test.step("the folded sections take the rest", async () => {
    await fill(page, {
      Name: `-${markup} 'x'`,
      Command: `./train.py && echo ${awkward}`,
      CPUs: "1.5",
    });
    await unfold(page, "Data");
    await box(page, "Data sources").first().click();
    await page.getByRole("option", { name: "imagenet" }).click();
    await page.keyboard.press("Escape");
    await box(page, "Files to keep").fill("*.pt");
    await unfold(page, "Variables and secrets");
    for (const [place, value] of [awkward, "no", "010", "", "~"].entries()) {
      await button(page, "Add variable").click();
      await fill(page, {
        [`Name of variable ${place + 1}`]: `V${place}`,
        [`Value of variable ${place + 1}`]: value,
      });
    }
    await button(page, "Add secret").click();
    await fill(page, { "Name of secret 1": "HF_TOKEN" });
    await box(page, "Value of secret 1").selectOption("hf-token");
    await button(page, "Add label").click();
    await fill(page, { "Name of label 1": "paper", "Value of label 1": "a=b, c" });
    await unfold(page, "GPU sharing and licences");
    await button(page, "Add licence").click();
    await fill(page, { "Name of licence 1": "fluent", "Value of licence 1": "2" });
    await unfold(page, "Distributed");
    await box(page, "Framework").selectOption("PyTorch");
    await unfold(page, "Connections");
    await button(page, "Add connection").click();
    await fill(page.getByRole("group", { name: "Connection 1" }), { Name: "board", Port: "6006" });
    await unfold(page, "Scheduling");
    await box(page, "Queue").selectOption("short");
    await box(page, "Priority").selectOption("very-low");
    await box(page, "Preemption").selectOption("Never");
    await page.getByLabel("Create it stopped").check();
    await unfold(page, "Retries and debugging");
    await fill(page, { Nodes: "2", Retries: "3", "Keep for debugging": "30m" });
    await expect(outlook(page)).toContainText(/short.*very-low/);
    await audit(page);
    await shot(page, "new-unfolded");
  });

  const { spec } = await createThreeWays(page, server);
  expect(spec).toMatchObject({
    name: `-${markup} 'x'`,
    type: "training",
    project: "vision",
    command: `./train.py && echo ${awkward}`,
    resources: { gpus: 2, cpus: 1.5, memory: "16Gi", licenses: { fluent: 2 } },
    env: { V0: awkward, V1: "no", V2: "010", V3: "", V4: "~" },
    secrets: { HF_TOKEN: "hf-token" },
    labels: { paper: "a=b, c" },
    distributed: { framework: "pytorch", nodes: 2 },
    connections: [{ name: "board", port: 6006 }],
    dataSources: ["imagenet"],
    outputs: ["*.pt"],
    pools: ["h100"],
    queue: "short",
    priority: "very-low",
    preemptible: false,
    timeLimit: "2h",
    retries: 3,
    debugOnFailure: "30m",
    hold: true,
  });

  await test.step("a copy has a name of its own, and what the form does not show", async () => {
    const first = await server.submit({
      name: "solve",
      script: "#!/bin/sh\n./train.py; echo $1 $A$B",
      args: ["argued"],
      inputs: spec.inputs,
      env: { A: "1", B: "2" },
      timeLimitSignal: { signal: "USR1" },
      timeLimit: "1h",
    });
    await server.submit({ name: "solve-2", command: "true" });
    await visit(`/workloads/new?copy=${first}`);
    await expect(box(page, "Name")).toHaveValue("solve-3");
    await expect(outlook(page)).toContainText("Starts now");
    await shot(page, "new-copy");
    await fill(page, { Name: "solve-2" });
    await button(page, "Create workload").click();
    await expect(box(page, "Name")).toBeFocused();
    await expect(box(page, "Name")).toHaveAccessibleDescription(/has this name/);
    await fill(page, { Name: "solve-again" });
    await unfold(page, "Variables and secrets");
    await button(page, "Remove variable 1").click();
    const copy = await createThreeWays(page, server);
    const original = (await server.workload(first)).spec;
    expect(copy.spec).toEqual({ ...original, name: "solve-again", env: { B: "2" } });
    await server.waitFor(copy.id, "Completed");
    expect(await server.cli("logs", copy.id)).toBe("trained\nargued 2\n");
  });
});

test("the form says why it would wait and what is wrong, and outlasts the server", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  allowError(refusals, /net::ERR_/);
  await server.start({ pools: [{ ...pool, gpus: 8 }] });
  const holder = { name: markup, command: forever, resources: { gpus: 6 }, timeLimit: "3h" };
  await server.waitFor(await server.submit(holder), "Running");
  await visit("/workloads/new?kind=batch&pool=default");

  await test.step("a suggestion can be applied", async () => {
    await fill(page, { Name: "analyse", Command: "echo done", GPUs: "4" });
    await expect(outlook(page)).toContainText("Would wait, and start in");
    await expect(outlook(page).getByRole("link")).toHaveText(markup);
    await shot(page, "new-waiting");
    await page.getByRole("button", { name: "Apply: Ask for 2 GPUs" }).click();
    await expect(box(page, "GPUs")).toHaveValue("2");
    await expect(outlook(page)).toContainText("Starts now");
  });

  await test.step("an error unfolds its field, and takes the focus there", async () => {
    await unfold(page, "Retries and debugging");
    await fill(page, { Retries: "500" });
    await unfold(page, "Retries and debugging");
    await expect(page.getByText("Has an error").filter({ visible: true })).toHaveCount(1);
    await button(page, "Create workload").click();
    await expect(box(page, "Retries")).toBeFocused();
    await expect(box(page, "Retries")).toHaveAccessibleDescription(/100/);
    await shot(page, "new-error");
    await fill(page, { Retries: "", GPUs: "0,5" });
    await button(page, "Create workload").click();
    await expect(box(page, "GPUs")).toBeFocused();
    await fill(page, { GPUs: "16" });
    await expect(box(page, "GPUs")).toHaveAccessibleDescription(/Ask for 8 or less\./);
    await fill(page, { GPUs: "0.5" });
  });

  await test.step("the draft outlasts a reload, an absent server and a lost reply", async () => {
    await page.reload();
    await expect(box(page, "GPUs")).toHaveValue("0.5");
    await server.kill();
    await button(page, "Create workload").click();
    await expect(outlook(page).getByRole("alert")).toContainText("did not answer");
    await server.start();
    const lose = "**/api/v1/workloads";
    await page.route(lose, (route) => route.fetch().then(() => route.abort()), { times: 1 });
    const lost = page.waitForEvent("requestfailed", (request) =>
      request.url().endsWith("/workloads"),
    );
    await button(page, "Create workload").click();
    await lost;
    await page.reload();
    const { spec } = await server.waitFor(await create(page), "Completed");
    expect(spec).toMatchObject({ name: "analyse", resources: { gpus: 0.5 }, pools: ["default"] });
    expect((await server.api.GET("/api/v1/workloads")).data?.total).toBe(2);
  });

  await test.step("a template fills the form, and starting over empties it", async () => {
    await server.cli("template", "save", "analyse", "nightly");
    await visit("/workloads/new?kind=batch&pool=default");
    await expect(box(page, "Command")).toHaveValue("");
    await box(page, "Template").selectOption("nightly");
    await expect(box(page, "Command")).toHaveValue("echo done");
    await fill(page, { Command: "false" });
    await button(page, "Start over").click();
    await expect(box(page, "Command")).toHaveValue("echo done");
  });

  await test.step("somebody else may not copy it", async () => {
    await visit("/workloads/new?copy=1", await server.addUser("ada"));
    await expect(page.getByText(/^Not (allowed|found)$/)).toBeVisible();
  });
});
