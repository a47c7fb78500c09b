import { expect, forever, shot } from "./fixtures";
import { button, openTab, rowsOf } from "./fixtures/controls";
import { testIn } from "./fixtures/labs";

const test = testIn("kubernetes_head.py");

test("a workload on Kubernetes shows its objects", async ({ server, page, visit }) => {
  await expect.poll(() => server.cli("node", "list")).toContain("node-2");
  const id = await server.submit({
    name: "ranker",
    image: "busybox",
    command: forever,
    distributed: { framework: "pytorch", nodes: 2 },
    resources: { gpus: 1 },
    gracePeriod: "1s",
  });
  await server.waitFor(id, "Running");
  await visit(`/workloads?open=${id}&tab=pods`);
  const yaml = page.getByRole("group", { name: "YAML text" });

  await test.step("its pods have their nodes, images and logs", async () => {
    await expect(rowsOf(page, "Pods")).toContainText([/node-\d.*cluster.*busybox/, /busybox/]);
    await page.getByRole("link", { name: `Logs of ${id}-1-1` }).click();
    await expect(page.getByRole("log")).toContainText("ready");
  });

  await test.step("its YAML switches to the cluster's own", async () => {
    await openTab(page, "YAML");
    await expect(yaml).toContainText("kind: Workload");
    await page.getByText("Kubernetes objects").click();
    await expect(yaml).toContainText(/kind: Job.*status:/s);
    await expect(yaml).not.toContainText(/kind: Workload|managedFields/);
    await shot(page, "yaml-kubernetes");
    await button(page, "Copy to clipboard").click();
    await expect
      .poll(() => page.evaluate(() => navigator.clipboard.readText()))
      .toMatch(/kind: Job/);
  });

  await test.step("its structure has them, each with its YAML", async () => {
    await openTab(page, "Structure");
    await button(page, "Show all").click();
    const service = page.getByRole("group", { name: /^Service / });
    await service.getByRole("link", { name: "Maximize view" }).click();
    await openTab(page, "YAML");
    await expect(yaml).toContainText("kind: Service");
    await button(page, "Show all").click();
    await button(page, `Select Pod ${id}-1-1`).click();
    await expect(yaml).toContainText(/kind: Pod.*nodeName: node-/s);
    await shot(page, "structure-kubernetes");
    await openTab(page, "Terminal");
    await expect(page.getByRole("status", { name: "Session" })).toHaveText("Connected");
    await page.keyboard.type("echo rank $RANK\n");
    await expect(page.getByRole("group", { name: "Terminal" })).toContainText("rank 1");
  });
});
