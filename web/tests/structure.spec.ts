import { audit, expect, pool, shot, test } from "./fixtures";

test("the structure is drawn, and its panel follows the choice", async ({
  server,
  page,
  visit,
}) => {
  await server.start({ pools: [{ ...pool, gpus: 8, gpuModel: "A100", gpuMemory: "80Gi" }] });
  const says = (words: string) => `echo ${words}; exec sleep 1000`;
  const id = await server.submit({
    name: "ranker",
    type: "training",
    gracePeriod: "1s",
    env: { HOME: server.work },
    connections: [{ name: "tensorboard" }],
    distributed: {
      roles: [
        { name: "chief", command: says("leading"), resources: { cpus: 2, memory: "4Gi" } },
        {
          name: "worker",
          replicas: 3,
          command: says("working"),
          resources: { gpus: 2, cpus: 4, memory: "16Gi" },
        },
      ],
    },
  });
  const { connections } = await server.waitFor(id, "Running");
  await visit(`/workloads?open=${id}&tab=structure`);
  const card = (name: string) => page.getByRole("group", { name, exact: true });
  const boxOf = async (name: string) => (await card(name).boundingBox()) ?? { x: NaN, y: NaN };

  await test.step("each element has its allocations, and endpoints are to the right", async () => {
    const root = card("Workload ranker");
    await expect(root.getByRole("row", { name: "GPU" })).toHaveText("GPU6480 GiB");
    await expect(root.getByRole("row", { name: "CPU" })).toHaveText("CPU1452 GiB");
    await expect(root).toContainText("4/4 pods");
    await expect(card("Role worker")).toContainText(/GPU6480 GiB.*3\/3 pods/);
    await expect(card(`Pod ${id}-1-1`)).toContainText(/GPU2160 GiB.*1\/1 pod/);
    const top = await boxOf("Workload ranker");
    expect((await boxOf("Role chief")).y).toBeGreaterThan(top.y);
    expect((await boxOf("Endpoint tensorboard")).x).toBeGreaterThan(top.x);
    await page.getByRole("button", { name: "Copy URL of tensorboard" }).click();
    await expect
      .poll(() => page.evaluate(() => navigator.clipboard.readText()))
      .toBe(connections[0]?.url);
    await shot(page, "structure");
  });

  const context = page.getByRole("region", { name: "Context" });
  const panel = context.getByRole("tabpanel");
  const open = (name: string) => context.getByRole("tab", { name }).click();
  const select = (name: string) => page.getByRole("button", { name: `Select ${name}` }).click();

  await test.step("the expanded view opens on the element", async () => {
    await page.getByRole("button", { name: "Show all" }).click();
    await card("Role worker").getByRole("link", { name: "Maximize view" }).click();
    const titles = ["Event history", "Metrics", "Pods", "Logs", "Terminal", "YAML", "Details"];
    await expect(context.getByRole("tab")).toHaveText(titles);
    await expect(page.getByRole("link", { name: "Queues" })).toBeHidden();
    await open("Pods");
    await expect(panel.getByRole("row", { name: "worker" })).toHaveCount(3);
    await expect(panel.getByRole("row", { name: "chief" })).toHaveCount(0);
    await shot(page, "structure-expanded");
    await audit(page);
  });

  await test.step("its tabs follow the selection", async () => {
    await open("Logs");
    await expect(panel.getByRole("log")).toContainText("working");
    await panel.getByRole("combobox", { name: "Pod" }).click();
    await expect(page.getByRole("option")).toHaveText([1, 2, 3].map((rank) => `${id}-1-${rank}`));
    await page.getByRole("option").last().click();
    await select("Role chief");
    await expect(panel.getByRole("log")).toContainText("leading");
    await expect(panel.getByRole("log")).not.toContainText("working");
    await open("Terminal");
    await expect(panel.getByRole("combobox", { name: "Pod" })).toHaveValue(`${id}-1-0`);
    await select(`Pod ${id}-1-2`);
    await expect(panel.getByRole("combobox", { name: "Pod" })).toHaveValue(`${id}-1-2`);
    await expect(panel.getByRole("status", { name: "Session" })).toHaveText("Connected");
    await select("Role chief");
    await open("YAML");
    await expect(panel).toContainText("kind: Role");
    await context.getByLabel("Element").first().fill("1-3");
    await page.getByRole("option", { name: `Pod ${id}-1-3` }).click();
    await expect(panel).toContainText(/kind: Pod.*rank: 3/s);
    await expect(card(`Pod ${id}-1-3`)).toBeInViewport();
    const asking = page.waitForRequest(new RegExp(`metrics\\?.*element=pod%2F${id}-1-3`));
    await open("Metrics");
    await asking;
  });

  await test.step("the panel is resized by mouse and by keyboard", async () => {
    const edge = page.getByRole("separator", { name: "Resize the context panel" });
    const width = async () => Math.round((await context.boundingBox())?.width ?? NaN);
    await edge.hover();
    await page.mouse.down();
    await page.mouse.move(720, 400);
    await page.mouse.up();
    await expect.poll(width).toBe(719);
    await edge.press("ArrowLeft");
    await expect.poll(width).toBe(751);
    await edge.press("Escape");
    await expect(page).toHaveURL(new RegExp(`/workloads\\?open=${id}&tab=structure$`));
  });
});
