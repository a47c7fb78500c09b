import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, need, repository, shot, test as base } from "./fixtures";

interface Machine {
  prefix: string[];
  containers: object;
  missing?: string;
}

const test = base.extend<{ inContainers: void }>({
  inContainers: [
    async ({ server }, use) => {
      need(process.getuid?.() === 0, "root");
      const script = join(repository, "tests/container_machine.py");
      const holder = spawn("/usr/bin/python3", [script], { stdio: ["pipe", "pipe", "inherit"] });
      const ended = once(holder, "exit");
      const first = await createInterface(holder.stdout)[Symbol.asyncIterator]().next();
      const { prefix, containers, missing } = JSON.parse(String(first.value)) as Machine;
      need(!missing, missing ?? "");
      try {
        server.prefix = prefix;
        await server.start({ containers });
        await use();
        await server.close();
      } finally {
        server.url = "";
        holder.stdin.end();
        await ended;
      }
    },
    { auto: true },
  ],
});

test("each container has its log and its shell", async ({ server, page, visit }) => {
  const command = 'echo "this is $WHO"; exec sleep 1000';
  const id = await server.submit({
    name: "retrieval",
    image: "busybox",
    command,
    env: { WHO: "the model" },
    containers: [{ name: "cache", command, env: { WHO: "the cache" } }],
    gracePeriod: "1s",
  });
  await server.waitFor(id, "Running");
  const choose = async (name: string) => {
    await page.getByRole("combobox", { name: "Container" }).click();
    await page.getByRole("option", { name }).click();
  };

  await visit(`/workloads?open=${id}&tab=logs`);
  await expect(page.getByRole("log")).toContainText("this is the model");
  await choose("cache");
  await expect(page.getByRole("log")).toContainText("this is the cache");
  await shot(page, "logs-container");
  const coming = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download log" }).click();
  expect((await coming).suggestedFilename()).toContain(`retrieval_${id}-1-0_cache_`);

  await page.getByRole("tab", { name: "Terminal" }).click();
  for (const [container, who] of [
    ["cache", "the cache"],
    ["main", "the model"],
  ] as const) {
    await choose(container);
    await expect(page.getByRole("combobox", { name: "Container" })).toHaveValue(container);
    await expect(page.getByRole("status", { name: "Session" })).toHaveText("Connected");
    const screen = page.getByRole("group", { name: "Terminal" });
    await screen.click();
    await page.keyboard.type("echo in $WHO\n");
    await expect(screen).toContainText(`in ${who}`);
  }
});
