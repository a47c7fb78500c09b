import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { audit, expect, need, repository, shot, test } from "./fixtures";
import { button, input } from "./fixtures/controls";
import { patience } from "./fixtures/machine";

async function tabFrom(page: Page, control: Locator): Promise<Page> {
  const [tab] = await Promise.all([page.context().waitForEvent("page"), control.click()]);
  return tab;
}

/** What `ssh -L` does: another port of the loopback that leads to the server's. */
async function tunnelTo(url: string) {
  const tunnel = createServer((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    near.on("error", () => far.destroy()).pipe(far);
    far.on("error", () => near.destroy()).pipe(near);
  });
  await once(tunnel.listen(0, "127.0.0.1").unref(), "listening");
  const address = tunnel.address();
  return { port: typeof address === "object" ? address?.port : 0, close: () => tunnel.close() };
}

test("Connect offers each tool, and waits for it", async ({ server, page, visit }) => {
  await server.start();
  writeFileSync(join(server.work, "index.html"), "<title>Board</title>");
  const id = await server.submit({
    name: "dashboards",
    workDir: server.work,
    command: `until [ -e go ]; do sleep 0.1; done
      exec python3 -m http.server --bind 127.0.0.1 $DROVER_PORT_BOARD`,
    connections: [{ name: "board" }, { name: "other" }],
  });
  await visit("/workloads");
  await input(page, "Select dashboards").click();
  await button(page, "Connect").click();
  await expect(page.getByRole("menuitem")).toHaveText(["board", "other"]);
  const tab = await tabFrom(page, page.getByRole("menuitem", { name: "board" }));
  await expect(tab.getByText("Waiting for board")).toBeVisible();
  await audit(tab);
  await shot(tab, "connect-waiting");
  writeFileSync(join(server.work, "go"), "");
  await expect(tab).toHaveTitle("Board");
  expect(new URL(tab.url()).origin).not.toBe(server.url);
  expect(await tab.evaluate("[window.opener, localStorage.length]")).toEqual([null, 0]);

  await test.step("through a tunnel", async () => {
    const tunnel = await tunnelTo(server.url);
    const near = `http://127.0.0.1:${tunnel.port}`;
    await tab.goto(`${near}/sign-in`);
    await tab.evaluate((token) => localStorage.setItem("drover.token", token), server.token);
    await tab.goto(`${near}/workloads/${id}/connect?to=board`, { waitUntil: "commit" });
    await expect(tab).toHaveTitle("Board");
    expect(tab.url()).toContain(`.localhost:${tunnel.port}/`);
    await tab.close();
    tunnel.close();
  });

  await button(page, "Stop").click();
  await expect(button(page, "Connect")).toBeDisabled();
  await server.waitFor(id, "Stopped");
  await visit(`/workloads/${id}/connect?to=board`);
  await expect(page.getByText("board cannot be opened")).toBeVisible();
});

test("Connect opens JupyterLab, which runs a cell", async ({ server, page, visit }) => {
  const tools = join(repository, "build/workspace-tools/bin");
  need(existsSync(join(tools, "jupyter-lab")), "the tools that ./dev test --all installs");
  await server.start();
  const cell = { cell_type: "code", id: "a", metadata: {}, outputs: [], execution_count: null };
  const notebook = {
    nbformat: 4,
    nbformat_minor: 5,
    metadata: { kernelspec: { name: "python3", display_name: "Python 3" } },
    cells: [{ ...cell, source: "print('answer', 6 * 7)" }],
  };
  writeFileSync(join(server.work, "sums.ipynb"), JSON.stringify(notebook));
  await server.submit({
    name: "notebook",
    software: "jupyterlab",
    workDir: server.work,
    env: { PATH: `${tools}:/usr/bin:/bin`, HOME: server.work },
  });
  await visit("/workloads");
  await input(page, "Select notebook").click();
  const lab = await tabFrom(page, page.getByRole("link", { name: "Connect" }));
  const slowly = { timeout: 4 * patience };
  await expect(lab.getByRole("tab", { name: "Launcher" })).toBeVisible(slowly);
  await lab.getByText("sums.ipynb").dblclick(slowly);
  await expect(lab.getByText(/Python 3.*\| Idle/)).toBeVisible(slowly);
  await lab.getByText("print('answer', 6 * 7)").click();
  await lab.keyboard.press("Shift+Enter");
  await expect(lab.getByText("answer 42")).toBeVisible(slowly);
});
