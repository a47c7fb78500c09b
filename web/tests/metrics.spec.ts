import type { Page } from "@playwright/test";
import { audit, expect, forever, pool, shot, test, type Server } from "./fixtures";
import { Cards } from "./fixtures/cards";
import { ModelServer } from "./fixtures/model_server";

const metrics = { interval: "200ms" };

const figure = (page: Page, name: string) => page.getByRole("figure", { name, exact: true });
const plot = (page: Page, name: string) => page.getByRole("img", { name, exact: true });
const legend = (page: Page, name: string) => figure(page, name).getByRole("button");
const titles = (page: Page) => page.getByRole("figure").getByRole("heading");

async function chooseView(page: Page, name: string): Promise<void> {
  await page.getByRole("combobox", { name: "View" }).click();
  await page.getByRole("option", { name }).click();
}

async function ageOf(server: Server, id: string): Promise<number> {
  return (await server.workload(id)).runSeconds;
}

test("GPUs are charted, over one period", async ({ server, page, visit }) => {
  const cards = new Cards(server, 4);
  await server.start({ pools: [{ ...pool, gpus: 4 }], metrics });
  const id = await server.submit({
    name: "resnet",
    command: forever,
    resources: { gpus: 2, cpus: 4, memory: "1Gi" },
    distributed: { framework: "pytorch", nodes: 2 },
  });
  await server.waitFor(id, "Running");
  await expect
    .poll(
      async () => {
        const age = await ageOf(server, id);
        for (const card of [0, 1, 2, 3]) {
          const load = 70 - 9 * card + 18 * Math.sin(age * 1.3 + card);
          const memory = Math.min(age + 3, 6 + card) * 2 ** 30;
          cards.set(card, { utilization: load, sm_activity: load, watts: 3 * load, memory });
          cards.set(card, { nvlink_sent: load * 2 ** 26, pcie_sent: load * 2 ** 20 });
        }
        return age;
      },
      { intervals: [200] },
    )
    .toBeGreaterThan(6);
  await visit(`/workloads/${id}?tab=metrics`);
  const gpu = plot(page, "GPU utilisation");
  const period = page.getByRole("button", { name: /^Period/ });

  await test.step("each GPU and their average, live", async () => {
    await expect(page.getByText("Live", { exact: true })).toBeVisible();
    await expect(gpu).toBeVisible();
    await shot(page, "metrics");
    for (const card of [0, 1, 2, 3]) cards.set(card, { utilization: 20 * card + 10 });
    await expect(legend(page, "GPU utilisation")).toHaveText([
      "Average 40%",
      /GPU 0 10%$/,
      /GPU 1 30%$/,
      /GPU 2 50%$/,
      /GPU 3 70%$/,
    ]);
    await expect(legend(page, "GPU memory usage").first()).toHaveText("Used 30 GiB");
    await expect(gpu).toHaveAccessibleDescription(/Average: between .* last 40%/);
    await expect(titles(page)).toContainText([
      "GPU utilisation",
      "GPU memory utilisation",
      "NVLink bandwidth total",
      "CPU compute utilisation",
      "CPU memory utilisation",
      "CPU memory usage",
    ]);
  });

  await test.step("the legend switches lines", async () => {
    const lines = gpu.locator("[data-line]");
    const second = legend(page, "GPU utilisation").filter({ hasText: "GPU 1" });
    await second.click();
    await expect(second).toHaveAttribute("aria-pressed", "false");
    await expect(lines).toHaveCount(4);
    await expect(gpu).not.toHaveAccessibleDescription(/GPU 1/);
    await second.click({ modifiers: ["Shift"] });
    await expect(lines).toHaveCount(1);
    await expect(gpu).toHaveAccessibleDescription(/GPU 1/);
    await second.click({ modifiers: ["Shift"] });
    await expect(lines).toHaveCount(5);
  });

  await test.step("all charts share a cursor", async () => {
    await gpu.press("Home");
    const used = legend(page, "GPU memory usage").first();
    await expect(used).not.toHaveText("Used 30 GiB");
    await expect(figure(page, "GPU utilisation").locator("[aria-live]")).toContainText("Average");
    await gpu.blur();
    await expect(used).toHaveText("Used 30 GiB");
  });

  await test.step("dragging zooms all charts to finer steps, until it is reset", async () => {
    await server.cli("stop", id);
    await server.waitFor(id, "Stopped");
    await expect(page.getByText("Live", { exact: true })).toBeHidden();
    const spanOf = async (name: string) =>
      /^From (.*?) to (.*?)\./.exec(
        (await figure(page, name).locator("p").textContent()) ?? "",
      )?.[0];
    await period.click();
    await page.getByRole("button", { name: "Last 15 minutes" }).click();
    await expect(period).toHaveText("Last 15 minutes");
    await expect(page).toHaveURL(/period=15m$/);
    const steps = page.getByText(/s steps$/);
    await expect(steps).toHaveText(/^[34]/);

    const box = await gpu.boundingBox();
    if (!box) throw new Error("the chart is not shown");
    await page.mouse.move(box.x + box.width * 0.8, box.y + 60);
    await page.mouse.down();
    await page.mouse.move(box.x + box.width + 20, box.y + 60, { steps: 3 });
    await page.mouse.up();
    await expect(steps).toHaveText(/^[01]/);
    const zoomed = await spanOf("GPU utilisation");
    expect(await spanOf("GPU power")).toBe(zoomed);
    await page.goBack();
    await expect(steps).toHaveText(/^[34]/);
    await page.goForward();
    await expect.poll(() => spanOf("GPU power")).toBe(zoomed);
    await page.getByRole("button", { name: "Reset zoom" }).click();
    await expect(steps).toHaveText(/^[34]/);
    await expect(period).toHaveText("Last 15 minutes");

    for (const key of ["PageDown", "Shift+PageDown", "Enter"]) await gpu.press(key);
    await expect(page).toHaveURL(/zoom=/);
    await period.click();
    await page.getByRole("button", { name: "Whole lifetime" }).click();
    await expect(page).not.toHaveURL(/zoom=|period=/);
    await expect(gpu).toBeVisible();
  });

  await test.step("the date picker takes a custom period", async () => {
    await period.click();
    await page.getByLabel("From", { exact: true }).fill("2020-03-01T09:30");
    await page.getByLabel("To", { exact: true }).fill("2020-03-01T08:00");
    await page.getByRole("button", { name: "Apply" }).click();
    await expect(page.getByText("Give a time after the start.")).toBeVisible();
    await audit(page);
    await shot(page, "metrics-period");
    await page.getByLabel("To", { exact: true }).fill("2020-03-01T11:00");
    await page.getByRole("button", { name: "Apply" }).click();
    await expect(period).toHaveText("Mar 1, 09:30 – 11:00");
    await expect(page).toHaveURL(/period=2020-03-01T01%3A30/);
    await expect(figure(page, "GPU utilisation")).toContainText(
      "Not available Nothing of it ran in this range.",
    );
    await period.click();
    await page.getByRole("button", { name: "Whole lifetime" }).click();
  });

  await test.step("other views, or why they have nothing", async () => {
    await chooseView(page, "GPU profiling");
    await expect(titles(page)).toHaveCount(12);
    await expect(legend(page, "SM activity")).toHaveCount(4);
    await chooseView(page, "vLLM");
    await expect(page.getByText("It is no inference workload.")).toBeVisible();
    await shot(page, "metrics-absent");
  });

  await test.step("an element of the structure has only its own GPUs", async () => {
    await page.goto(`${server.url}/workloads/${id}/structure?tab=metrics&element=pod/${id}-1-1`);
    await expect(legend(page, "GPU utilisation")).toHaveText([/^Average/, /GPU 2/, /GPU 3/]);
  });
});

test("model servers have their views", async ({ server, page, visit }) => {
  await server.start({ metrics });
  const requests = [4, 19, 11, 5, 1].map(
    (count, place) =>
      `.finish(${count}, first_token=${0.03 + 0.02 * place}, latency=${[0.6, 0.9, 1.2, 1.8, 2.2][place]},` +
      " inter_token=0.02, queue=0.1, prefill=0.2, decode=0.9)",
  );
  const pageOf = (form: string) =>
    `Page("${form}", running=3, waiting=2, kv_cache=0.25)${requests.join("")}.finish(2, "abort")`;
  const start = async (name: string, model: ModelServer) => {
    const id = await server.submit({ name, type: "inference", command: model.command });
    return server.waitFor(id, "Running");
  };
  const vllm = new ModelServer(server, "/metrics", `Page("vllm", running=1)`);
  const chat = await start("chat", vllm);
  const nim = await start("nemotron", new ModelServer(server, "/v1/metrics", pageOf("nim")));

  await test.step("vLLM, in the pane", async () => {
    await visit(`/workloads?open=${chat.id}&tab=metrics`);
    await expect(page.getByRole("region", { name: "Not available" })).toContainText(
      "It has no GPUs.",
    );
    await chooseView(page, "vLLM");
    await expect(legend(page, "Request concurrency by status").first()).toHaveText("Running 1");
    vllm.show(pageOf("vllm"));
    await expect(legend(page, "Request count by status")).toHaveText(["Succeeded 40", "Failed 2"]);
    await expect(titles(page)).toHaveCount(13);
    await expect(legend(page, "GPU KV cache utilisation")).toHaveText("In use 25%");
    await expect(legend(page, "Queue time percentiles")).toHaveText([/^p50/, /^p95/, /^p99/]);
    await expect(plot(page, "Time to first token")).toHaveAccessibleDescription(
      "20 ms to 40 ms: 4. 40 ms to 60 ms: 19. 60 ms to 80 ms: 11. 80 ms to 100 ms: 5. 100 ms to 250 ms: 1.",
    );
    await plot(page, "Time to first token").hover();
    await expect(figure(page, "Time to first token").locator("[aria-live]")).toContainText(
      /ms to .*Requests \d+/,
    );
    await shot(page, "metrics-vllm");
  });

  await test.step("the gateway's counts", async () => {
    const headers = { Authorization: `Bearer ${server.token}` };
    const address = new URL(chat.connections[0]?.url ?? "", server.url).href;
    for (let sent = 0; sent < 5; sent++) expect((await fetch(address, { headers })).ok).toBe(true);
    await chooseView(page, "Inference");
    await expect(legend(page, "Replicas")).toHaveText(["Actual 1", "Desired 1"]);
    await expect(legend(page, "Request count by status").first()).toHaveText("Succeeded 5");
    await expect(legend(page, "Latency").first()).toHaveText(/^Mean [\d.,]+ m?s$/);
    await expect(plot(page, "Throughput")).toHaveAccessibleDescription(/Requests: between 0\/s/);
  });

  await test.step("NIM", async () => {
    await page.goto(`${server.url}/workloads/${nim.id}?tab=metrics`);
    await chooseView(page, "NVIDIA NIM");
    await expect(titles(page)).toHaveCount(7);
    await expect(legend(page, "Request concurrency by status")).toHaveText([
      "Running 3",
      "Waiting 2",
      "Most allowed 8",
    ]);
    await expect(legend(page, "End-to-end request latency by percentiles")).toHaveText([
      /^p50/,
      /^p90/,
      /^p99/,
    ]);
    await expect(figure(page, "End-to-end request latency")).toContainText("40 requests");
    await shot(page, "metrics-nim");
  });
});
