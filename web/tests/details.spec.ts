import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { shellWord } from "../src/format/shell";
import { audit, expect, forever, markup, pool, shot, test } from "./fixtures";
import { button, finish, rowsOf } from "./fixtures/controls";

const gpuPool = { ...pool, gpus: 8, gpuModel: "A100", gpuMemory: "80Gi", price: { gpuHour: 3600 } };

function partsOf(page: Page) {
  const tab = (name: string) => page.getByRole("tab", { name, exact: true });
  return {
    tab,
    panel: page.getByRole("tabpanel"),
    dialog: page.getByRole("dialog"),
    status: page.getByRole("group", { name: "Status and reason" }),
    act: async (name: string) => {
      await page.getByRole("button", { name: "More actions" }).click();
      await page.getByRole("menuitem", { name }).click();
    },
  };
}

test("the pane tells all about a workload", async ({ server, page, visit, allowError }) => {
  await server.start({ pools: [gpuPool] });
  await server.cli("credit", "grant", "default", 100_000);
  const id = await server.submit({
    name: "bert-pretrain",
    type: "training",
    command: `trap 'echo saved' USR1; echo "rank $RANK is up"; while :; do sleep 1000 & wait; done`,
    resources: { gpus: 2, cpus: 4, memory: "16Gi" },
    distributed: { framework: "pytorch", nodes: 2 },
    labels: { paper: "icml" },
    env: { EPOCHS: "10", NOTE: markup, HOME: server.work },
    timeLimit: "4h",
    gracePeriod: "1s",
  });
  await server.waitFor(id, "Running");
  await visit(`/workloads?open=${id}`);
  const pane = page.getByRole("region", { name: "Workload details" });
  const { tab, panel, dialog, status, act } = partsOf(page);
  await expect(pane.getByRole("heading", { name: "bert-pretrain" })).toBeVisible();
  await expect(status).toContainText("Running");
  await expect(tab("Runs")).toBeHidden();

  await test.step("a restart is confirmed, and its events appear", async () => {
    await act("Restart");
    await page.keyboard.press("Escape");
    await expect(dialog).toBeHidden();
    await act("Restart");
    await finish(page, "Restart");
    const events = panel.getByRole("list", { name: "Events of" }).getByRole("listitem");
    await expect(events.filter({ hasText: /Running.*Attempt 2/ })).toBeVisible();
    await expect(panel.getByRole("group", { name: "Status over time" })).toContainText(
      /Running \d/,
    );
    await shot(page, "events");
    await audit(page);
    const search = panel.getByRole("searchbox", { name: "Search events" });
    await search.fill("restarting");
    await expect(events.first()).toContainText("Restarting");
    await search.fill("no such thing");
    await expect(panel).toContainText("No event matches");
  });

  await test.step("pods lead to their logs and terminals", async () => {
    await tab("Pods").click();
    const rows = panel.getByRole("row", { name: new RegExp(`^${id}-`) });
    await expect(rows).toHaveCount(2);
    await expect(rows.first()).toContainText(/Running.*default.*2160 GiB/);
    await panel.getByRole("switch", { name: "All attempts" }).check();
    await expect(rows).toHaveCount(4);
    await shot(page, "pods");
    await panel.getByRole("link", { name: `Logs of ${id}-2-1` }).click();
    await expect(panel.getByRole("log")).toContainText("rank 1 is up");
    await expect(panel.getByRole("log")).not.toContainText("rank 0");
    await act("Send a signal");
    await finish(page, "Send");
    await expect(panel.getByRole("log")).toContainText("saved");
    await page.goBack();
    await panel.getByRole("link", { name: `Terminal of ${id}-2-1` }).click();
    await expect(page).toHaveURL(new RegExp(`pod=${id}-2-1`));
    await panel.locator(".xterm textarea").press("Escape");
    await expect(tab("Terminal")).toHaveAttribute("aria-selected", "true");
  });

  await test.step("its YAML is copied and downloaded", async () => {
    await tab("YAML").click();
    await expect(panel.getByRole("group", { name: "YAML text" })).toContainText("<img src=x");
    await shot(page, "yaml");
    await panel.getByRole("button", { name: "Copy to clipboard" }).click();
    await expect
      .poll(() => page.evaluate(() => navigator.clipboard.readText()))
      .toMatch(/^apiVersion: drover\/v1\nkind: Workload\n/);
    const saving = page.waitForEvent("download");
    await panel.getByRole("button", { name: "Download YAML" }).click();
    const saved = await saving;
    expect(saved.suggestedFilename()).toBe("bert-pretrain.yaml");
    expect(readFileSync(await saved.path(), "utf8")).toContain("\n  phase: Running\n");
  });

  await test.step("an update is checked, and shows in its details", async () => {
    allowError(/status of 400 .*workloads/);
    await tab("Details").click();
    const configuration = panel.getByRole("region", { name: "Configuration" });
    await expect(configuration).toContainText(`env.NOTE${markup}`);
    await expect(panel.getByRole("row", { name: "GPU memory" }).first()).toContainText("320 GiB");
    await act("Update");
    await dialog.getByLabel("Time limit").fill("90");
    await dialog.getByRole("button", { name: "Update" }).click();
    await expect(dialog.getByLabel("Time limit")).toHaveAttribute("aria-invalid", "true");
    await shot(page, "update");
    await audit(page);
    await dialog.getByLabel("Time limit").fill("6h");
    await dialog.getByRole("button", { name: "Update" }).click();
    await expect(configuration).toContainText("timeLimit6h");
    await expect(panel.getByRole("table", { name: "Use of resources" })).toContainText("Memory");
    await shot(page, "details");
  });

  await test.step("an administrator refunds it", async () => {
    await act("Refund");
    await finish(page, "Refund", { Amount: "0.001" });
    await expect(page.getByText("Refunded 0.001 to default")).toBeVisible();
  });

  await test.step("it opens as a page, and Escape closes the pane", async () => {
    await pane.getByRole("link", { name: "Open as a page" }).click();
    await expect(page).toHaveURL(new RegExp(`/workloads/${id}\\?tab=details&pod=${id}-2-1$`));
    await expect(page.getByRole("heading", { name: "bert-pretrain", level: 1 })).toBeVisible();
    await expect(panel.getByRole("table", { name: "Use of resources" })).toBeVisible();
    await shot(page, "workload-page");
    await audit(page);
    await page.goBack();
    await tab("Details").press("Escape");
    await expect(pane).toBeHidden();
  });

  await test.step("a viewer has no way in, and a phone has every tab", async () => {
    const token = await server.addUser("vera");
    await server.cli("project", "add-member", "default", "vera", "--role", "viewer");
    await page.setViewportSize({ width: 390, height: 844 });
    await visit(`/workloads/${id}?tab=pods`, token);
    await expect(panel.getByRole("row", { name: `${id}-2-0` })).toBeVisible();
    await expect(panel.getByRole("link")).toHaveCount(0);
    await expect(page.getByRole("button", { name: "More actions" })).toBeHidden();
    await page.getByRole("button", { name: "All tabs" }).click();
    const offered = ["Event history", "Metrics", "Pods", "Structure", "YAML", "Details"];
    await expect(page.getByRole("menuitem")).toHaveText(offered);
    await page.getByRole("menuitem", { name: "Details" }).click();
    await expect(panel).toContainText("Only its owner and administrators see its variables");
  });
});

test("a waiting workload is held", async ({ server, page, visit, allowError }) => {
  await server.start({ pools: [{ ...pool, gpus: 1 }] });
  const spec = { command: forever, resources: { gpus: 1 } };
  await server.waitFor(await server.submit({ ...spec, name: "first" }), "Running");
  const id = await server.submit({ ...spec, name: "finetune-llama" });
  const params = { path: { id } };
  for (let round = 0; round < 26; round++) {
    await server.api.POST("/api/v1/workloads/{id}/hold", { params });
    await server.api.POST("/api/v1/workloads/{id}/release", { params });
  }
  await visit(`/workloads?open=${id}&tab=pods`);
  const { tab, panel, status, act } = partsOf(page);
  await expect(status).toContainText(/Pending.*GPU/);
  await expect(panel).toContainText("No pods yet");
  await shot(page, "pending");
  await act("Hold");
  await expect(status).toContainText(/Stopped.*Held/);
  await tab("Event history").click();
  const events = panel.getByRole("list", { name: "Events of" }).getByRole("listitem");
  await expect(events).toHaveCount(50);
  await expect(events.first()).toContainText("Held");
  await panel.getByRole("button", { name: "Next page" }).click();
  await expect(events.last()).toContainText(/Creating|Submitted/);
  await act("Release");
  await expect(status).toContainText("Pending");

  await test.step("a tab that cannot be loaded leaves the others", async () => {
    allowError(/yaml_tab/);
    await page.route(/yaml_tab.*\.js/, (route) => route.abort());
    await tab("YAML").click();
    await expect(panel).toContainText("This could not be shown");
    await tab("Pods").click();
    await expect(panel).toContainText("No pods yet");
  });

  await test.step("one that ran out of time is advised to ask for more", async () => {
    const late = await server.submit({ command: forever, timeLimit: "1s" });
    await visit(`/workloads?open=${late}&tab=details`);
    const advice = panel.getByRole("group", { name: "A better request" });
    await expect(advice).toContainText(`drover copy ${late} --time-limit`);
    await advice.scrollIntoViewIfNeeded();
    await shot(page, "better-request");
    await page.getByRole("button", { name: "Close details" }).click();
    await expect(status).toBeHidden();
  });
});

test("failed runs go again, and a service is scaled", async ({ server, page, visit }) => {
  await server.start();
  const mended = join(server.work, "mended");
  const sweep = await server.submit({
    name: "wing-loads",
    command: `echo "load $load"; [ $load != 2 ] || [ -e ${shellWord(mended)} ]`,
    sweep: { method: "grid", parameters: { load: { values: [..."123456"] } } },
  });
  await server.waitFor(sweep, "Failed");
  await visit(`/workloads?open=${sweep}&tab=runs`);
  const { tab, panel, dialog, status, act } = partsOf(page);
  const progress = panel.getByRole("group", { name: "Progress" });
  const runs = panel.getByRole("table").getByRole("link");

  await test.step("a failed run is found and opened", async () => {
    await expect(progress).toContainText(/6 of 6 runs ended.*Completed 5.*Failed 1/);
    await expect(runs).toHaveCount(6);
    await expect(tab("Results")).toBeVisible();
    await shot(page, "runs");
    await audit(page);
    await panel.getByLabel("Filter by status").selectOption("Failed");
    await expect(runs).toHaveCount(1);
    await runs.click();
    await expect(panel.getByRole("log")).toContainText("load 2");
    await expect(status).toContainText(/Failed.*Exit code 1/);
    await tab("Event history").click();
    await expect(panel.getByRole("listitem").filter({ hasText: "Warning" })).toContainText(
      "Failed",
    );
    await shot(page, "failed-run");
    await status.getByRole("link", { name: "wing-loads" }).click();
  });

  await test.step("it is run again", async () => {
    writeFileSync(mended, "");
    await panel.getByRole("button", { name: "Rerun 1 failed" }).click();
    await expect(progress).toContainText("Completed 6");
    await expect(panel).toContainText("No run has this status");
    await tab("Pods").click();
    await expect(panel).toContainText("7 pods");
  });

  await test.step("many runs and pods have pages, and a sweep an estimate", async () => {
    const long = await server.submit({
      command: `[ $DROVER_ARRAY_INDEX -le 52 ] || exec sleep 1000`,
      sweep: { samples: 54, parallel: 2, parameters: { load: { values: ["1", "2"] } } },
    });
    await visit(`/workloads?open=${long}&tab=runs`);
    await expect(progress).toContainText(/52 of 54 runs ended.*About \d+s left.*Running 2/);
    await expect(runs).toHaveCount(50);
    await button(panel, "Next page").click();
    await expect(runs).toHaveText([51, 52, 53, 54].map((index) => `${long}_${index}`));
    await tab("Pods").click();
    await expect(rowsOf(page, "Pods")).toHaveCount(2);
    await panel.getByRole("switch", { name: "All runs and attempts" }).check();
    await expect(rowsOf(page, "Pods")).toHaveCount(50);
    await button(panel, "Page 2").click();
    await expect(rowsOf(page, "Pods")).toHaveCount(4);
    await panel.getByRole("link", { name: `Logs of ${long}_51-1-0` }).click();
    await expect(panel.getByRole("combobox", { name: "Run" })).toHaveValue("51");
  });

  await test.step("a service gets another replica", async () => {
    const command = `echo "listens on $PORT"; exec python3 -m http.server -b 127.0.0.1 $PORT`;
    const service = await server.submit({ name: "chat-api", type: "inference", command });
    await visit(`/workloads/${service}?tab=details`);
    await act("Update");
    await dialog.getByLabel("Fewest replicas").fill("2");
    await dialog.getByRole("button", { name: "Update" }).click();
    await expect(panel.getByRole("region", { name: "Service" })).toContainText("2 of 2 ready");
    await expect(panel.getByRole("region", { name: "Connections" })).toContainText("http");
    await shot(page, "service");
    await tab("Replicas").click();
    await expect(progress).toContainText("2 of 2 replicas ready");
  });

  await test.step("each replica has its log", async () => {
    const { id, pods } = await server.workload("chat-api");
    await tab("Logs").click();
    expect(pods).toHaveLength(2);
    for (const { index } of pods.toReversed()) {
      await panel.getByRole("combobox", { name: "Replica" }).click();
      await page.getByRole("option", { name: String(index), exact: true }).click();
      const [first = ""] = (await server.cli("logs", `${id}_${index}`)).split("\n");
      expect(first).toMatch(/^listens on \d+$/);
      await expect(panel.getByRole("log")).toContainText(first);
    }
  });
});
