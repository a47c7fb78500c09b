import { audit, expect, forever, markup, pool, shot, test } from "./fixtures";
import { Cards } from "./fixtures/cards";
import { fact, rowOf, rowsOf } from "./fixtures/controls";

test("the overview shows GPUs, the queue and who uses what", async ({ server, page, visit }) => {
  const cards = new Cards(server, 8);
  for (const card of [0, 1, 2, 3]) cards.set(card, { utilization: 88 });
  await server.start({
    pools: [{ ...pool, gpus: 8 }],
    metrics: { interval: "200ms", gpuIdleAfter: "1s" },
  });
  for (const name of ["vision", "speech"]) await server.cli("project", "create", name);
  const submit = (name: string, project: string, gpus: number) =>
    server.submit({
      name,
      project,
      command: forever,
      timeLimit: "3h",
      resources: { gpus, cpus: 4, memory: "32Gi" },
    });
  await server.waitFor(await submit("llama-finetune", "speech", 4), "Running");
  await server.waitFor(await submit("forgotten-notebook", "vision", 2), "Running");
  await submit("resnet-ablation", "vision", 4);
  await submit(markup, "speech", 8);

  await visit("/");
  await expect(fact(page, "GPUs allocated")).toHaveText("6 of 8");
  await expect(fact(page, "GPUs idle")).toHaveText("2");
  await expect(fact(page, "GPUs busy")).toHaveText("4");
  await expect(fact(page, "Pending")).toHaveText("2");
  await expect(rowsOf(page, "Queue")).toContainText([/resnet-ablation.*in \dh/, markup]);
  await expect(rowsOf(page, "Use by project")).toHaveText(["speech448", "vision244"]);
  await expect(rowsOf(page, "Use by user")).toContainText("6812");
  await expect(rowsOf(page, "Largest running workloads")).toContainText(["88%", "2 idle"]);
  await expect(rowOf(page, "Pools", "default")).toContainText("64 GiB of 256 GiB");
  await audit(page);
  await shot(page, "overview");

  await fact(page, "GPUs idle").getByRole("link").click();
  await expect(page.getByRole("grid").getByRole("row")).toContainText(["Status", "forgotten"]);
  await page.goBack();
  await page.getByRole("link", { name: "All pending" }).click();
  await expect(page.getByRole("grid").getByRole("row")).toHaveCount(3);
});

test("with no GPU and no workload, it teaches", async ({ server, page, visit }) => {
  await server.start();
  await visit("/");
  await expect(page.getByRole("link", { name: "New workspace" })).toHaveAttribute(
    "href",
    "/workloads/new?kind=workspace",
  );
  await audit(page);
  await shot(page, "overview-empty");

  await server.submit({
    name: "openfoam",
    command: forever,
    resources: { cpus: 8, memory: "64Gi" },
  });
  await expect(fact(page, "CPUs allocated")).toHaveText("8 of 32");
  await expect(fact(page, "Memory allocated")).toHaveText("64 GiB of 256 GiB");
  await expect(page.getByText("Nothing is waiting.")).toBeVisible();
  await expect(fact(page, "GPUs allocated")).toBeHidden();
  await shot(page, "overview-cpus");

  await visit("/", await server.addUser("newcomer"));
  await expect(page.getByText("You have no workloads yet")).toBeVisible();
  await expect(page.getByRole("link", { name: "Go to projects" })).toBeHidden();
  await expect(page.getByText("openfoam")).toBeHidden();
});
