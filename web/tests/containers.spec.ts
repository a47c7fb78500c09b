import { expect, shot } from "./fixtures";
import { testIn } from "./fixtures/labs";

const test = testIn("container_machine.py");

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
