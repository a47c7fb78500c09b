import { audit, expect, forever, markup, pool, shot, test } from "./fixtures";
import { Cards } from "./fixtures/cards";
import { finish } from "./fixtures/controls";

test("the map shows each GPU, and queues their terms", async ({ server, page, visit }) => {
  const cards = new Cards(server, 7);
  for (const busy of [0, 1, 3]) cards.set(busy, { utilization: 87, memory: 12 * 2 ** 30 });
  await server.start({
    pools: [
      { ...pool, name: "gpu", gpus: 8, price: { gpuHour: 58 } },
      { ...pool, name: "cpu", price: { cpuHour: 0.25 } },
    ],
    queues: [
      { name: "day", maxTime: "24h", maxJobsPerUser: 20, maxGpusPerUser: 40, maxCpusPerGpu: 4 },
      {
        name: "overnight",
        pools: ["gpu"],
        window: "22:00-06:00",
        timeZone: "Asia/Taipei",
        priority: "very-low",
        priceFactor: 0.5,
      },
    ],
    licenses: { fluent: 8 },
    metrics: { interval: "200ms", gpuIdleAfter: "400ms" },
  });
  await server.cli("project", "create", "vision");
  await server.cli("credit", "grant", "vision", 1000);
  for (const [name, gpus] of Object.entries({ resnet: 2, notebook: 1, whisper: 0.5 })) {
    const resources = { gpus, cpus: 2, memory: "16Gi", licenses: { fluent: 1 } };
    const spec = { name, project: "vision", command: forever, resources };
    await server.waitFor(await server.submit(spec), "Running");
  }
  await visit("/pools");
  const section = page.getByRole("region", { name: "gpu", exact: true });
  const cell = (index: number) => section.getByRole("button", { name: `GPU ${index}:` });
  const about = page.getByRole("note", { name: "About the GPU" });

  await test.step("a cell tells of its card, by mouse or keyboard", async () => {
    await expect(section).toContainText("local · dedicated · 58.00 per GPU hour");
    await expect(section).toContainText("GPUs allocated3.5 of 8");
    await expect(section).toContainText(/Memory limits (not )?enforced/);
    await expect(cell(2)).toHaveAccessibleName("GPU 2: Idle, notebook");
    await expect(cell(3)).toHaveAccessibleName("GPU 3: Partly allocated, whisper");
    await expect(cell(7)).toHaveAccessibleName("GPU 7: Free, placeholder");
    await cell(7).hover();
    await expect(about).toContainText("no card was detected");
    await page.mouse.move(0, 0);
    await cell(0).press("ArrowRight");
    await expect(about).toContainText(/GPU 1Allocated.*resnet.*87%.*12 GiB of 16 GiB/);
    await shot(page, "pools");
    await audit(page);
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("heading", { name: "resnet" })).toBeVisible();
    await page.goBack();
  });

  await test.step("a search narrows the map", async () => {
    await page.getByRole("searchbox", { name: "Search nodes" }).fill("whisper");
    await expect(page.getByRole("region", { name: "cpu", exact: true })).toBeHidden();
    await expect(cell(3)).toBeVisible();
  });

  await test.step("an administrator drains the node", async () => {
    const act = async (name: string) => {
      await section.getByRole("button", { name: "Actions for" }).click();
      await page.getByRole("menuitem", { name }).click();
    };
    await act("Drain");
    await finish(page, "Drain", { Reason: `New fans ${markup}` });
    await expect(cell(4)).toHaveAccessibleName("GPU 4: Drained");
    await expect(section).toContainText(`New fans ${markup}`);
    await shot(page, "pools-drained");
    await act("Undrain");
    await expect(cell(4)).toHaveAccessibleName("GPU 4: Free");
  });

  await test.step("others learn only that a card is taken", async () => {
    await visit("/pools", await server.addUser("olga"));
    await cell(0).hover();
    await expect(about).toContainText("Work that you cannot see holds it");
    await expect(section).not.toContainText("resnet");
    await expect(section.getByRole("button", { name: "Actions for" })).toBeHidden();
  });

  await test.step("queues have limits, hours, prices and licences", async () => {
    await page.getByRole("link", { name: "Queues" }).click();
    const row = (table: string, name: string) =>
      page.getByRole("table", { name: table }).getByRole("row", { name });
    await expect(row("Queues", "day")).toContainText(/Default.*1d20 jobs, 40 GPUsUp to 4 CPUs/);
    await expect(row("Queues", "overnight")).toContainText("22:00–06:00Asia/Taipeivery-low");
    await expect(row("Prices", "overnight")).toHaveText("overnightgpu× 0.529.00FreeFree");
    await expect(row("Prices", "day cpu")).toContainText("–0.25Free");
    await expect(row("Licences", "fluent")).toHaveText("fluent38");
    await shot(page, "queues");
    await audit(page);
  });
});
