import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { audit, expect, markup, shot, test, type Server } from "./fixtures";

const cutConnections = /ERR_(INCOMPLETE_CHUNKED_ENCODING|CONNECTION_\w+|EMPTY_RESPONSE)/;

/** Shell that waits until the test has opened that gate. */
const gate = (name: string) => `until [ -e ${name} ]; do sleep 0.05; done`;
const open = (server: Server, name: string) => writeFileSync(join(server.work, name), "");

async function choose(page: Page, menu: string, option: string) {
  await page.getByRole("combobox", { name: menu }).click();
  await page.getByRole("option", { name: option, exact: true }).click();
}

async function downloaded(page: Page) {
  const coming = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download log" }).click();
  const file = await coming;
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
}

const training = String.raw`
echo "attempt $DROVER_ATTEMPT"
seq -f 'step %g  loss 0.4312  lr 3.0e-4  412 images/s' 60000
printf '\033[1;32mINFO\033[0m saved \033[38;5;208mcheckpoint-12.pt\033[0m in \033[38;2;255;255;0m2.4 s\033[m\n'
printf '\033[33mWARN\033[0m \033]0;title\007the gradient of caf\351 overflowed\n%s\n' '${markup}'
printf 'epoch 1/3\n\rbatch 1/9\033[A\repoch 2/3\n\r\033[Kbatch 9/9 |#########|\n'
${gate("first")}; printf 'split \346\250'; ${gate("second")}; printf '\241 whole\n'
${gate("third")}; echo 'while away'; ${gate("fourth")}; echo 'while hidden'; exec sleep 1000`;

test("a log is followed, scrolled, searched and saved", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  await server.start();
  const id = await server.submit({
    name: "resnet",
    command: training,
    workDir: server.work,
    hold: true,
  });
  const log = page.getByRole("log");
  const line = (text: string | RegExp) => log.getByText(text);
  const following = page.getByRole("status", { name: "Following" });
  const matches = page.getByRole("status", { name: "Matches" });
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  await visit(`/workloads?open=${id}&tab=logs`);

  await test.step("it says why there is none, and then opens at its end", async () => {
    await expect(page.getByText("It has not started.")).toContainText(/held/i);
    await shot(page, "logs-empty");
    await server.cli("release", id);
    await expect(line("batch 9/9")).toBeInViewport();
    await expect(following).toHaveText("Following");
  });

  await test.step("colours and bars are drawn, and the rest stays text", async () => {
    await expect(log).toContainText(
      `WARN the gradient of caf\ufffd overflowed${markup}epoch 2/3batch 9/9`,
    );
    await expect(line("INFO")).toHaveCSS("color", "rgb(23, 119, 58)");
    await expect(line("2.4 s")).not.toHaveCSS("color", "rgb(255, 255, 0)");
    await page.emulateMedia({ colorScheme: "dark" });
    await expect(line("2.4 s")).toHaveCSS("color", "rgb(255, 255, 0)");
    await page.emulateMedia({ colorScheme: "light" });
    await audit(page);
    await shot(page, "logs");
    open(server, "first");
    await expect(line("split")).toBeInViewport();
    open(server, "second");
    await expect(line("split 模 whole")).toBeInViewport();
  });

  await test.step("scrolling up pauses, and reads back without moving the text", async () => {
    // It now holds the last 2,000 lines, whenever it first came.
    await page.reload();
    await expect(line("split 模 whole")).toBeInViewport();
    await log.evaluate((element) => (element.scrollTop -= 400));
    await expect(following).toHaveText("Paused");
    const height = await log.evaluate((element) => element.scrollHeight);
    await log.evaluate((element) => (element.scrollTop = 0));
    await expect
      .poll(() => log.evaluate((element) => element.scrollHeight))
      .toBeGreaterThan(height);
    await expect(line("step 58015 ")).toBeInViewport();
    expect(await line(/^step/).count()).toBeLessThan(150);
    await press("Jump to start");
    await expect(line("attempt 1")).toBeInViewport();
    await log.evaluate((element) => (element.scrollTop = element.scrollHeight));
    await expect(line("step 2010 ")).toBeAttached();
    await press("Jump to end");
    await expect(line("split 模 whole")).toBeInViewport();
    await log.press("Home");
    await press("Follow");
    await expect(line("split 模 whole")).toBeInViewport();
  });

  await test.step("a search covers the whole log, and goes round", async () => {
    const box = page.getByRole("searchbox", { name: "Search the log" });
    await box.fill("777  LOSS");
    await expect(matches).toHaveText("60 of 60");
    await expect(line("step 59777 ").locator("mark")).toBeInViewport();
    await shot(page, "logs-search");
    await press("Next match");
    await expect(line("step 777 ").locator("mark")).toBeInViewport();
    await box.press("Enter");
    await expect(line("step 1777 ")).toBeInViewport();
    await press("Previous match");
    await expect(matches).toHaveText("1 of 60");
    await box.fill("info saved");
    await expect(log.locator("mark")).toHaveText("INFO saved");
    await box.fill("nowhere");
    await expect(matches).toHaveText("No matches");
    await box.clear();
    await log.press("End");
    await expect(following).toHaveText("Following");
  });

  await test.step("it goes on from where it was once the server is back", async () => {
    allowError(cutConnections);
    await server.kill();
    await expect(following).toHaveText("Reconnecting");
    open(server, "third");
    await server.start();
    await expect(log).toContainText(/#\|split 模 wholewhile away$/);
  });

  await test.step("a hidden tab gives up its connection", async () => {
    const hide = (value: boolean) =>
      page.evaluate((hidden) => {
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      }, value);
    const released = page.waitForEvent("requestfailed", (each) => each.url().includes("follow"));
    await hide(true);
    await released;
    open(server, "fourth");
    await hide(false);
    await expect(log).toContainText(/wholewhile awaywhile hidden$/);
  });

  await test.step("the previous attempt can be read and downloaded", async () => {
    await server.cli("restart", id);
    await expect(page.getByRole("combobox", { name: "Attempt" })).toHaveValue("2 (current)");
    await choose(page, "Attempt", "1 (previous)");
    await expect(line("while hidden")).toBeInViewport();
    await press("Jump to start");
    await expect(line("attempt 1")).toBeInViewport();
    const { name, text } = await downloaded(page);
    expect(name).toMatch(new RegExp(`^resnet_${id}-1-0_main_\\d{8}T\\d{6}Z\\.log$`));
    expect(text).toBe(await server.cli("logs", id, "--previous"));
  });
});

test("pods, runs and awkward logs", async ({ server, page, visit, allowError }) => {
  await server.start();
  const log = page.getByRole("log");
  const workDir = server.work;

  await test.step("ranks are merged, also across a restart of the server", async () => {
    const id = await server.submit({
      name: "llama-finetune",
      distributed: { framework: "pytorch", nodes: 2 },
      command: `echo "rank $RANK is ready"; ${gate("go")}; echo "rank $RANK is done"`,
      workDir,
    });
    await visit(`/workloads/${id}?tab=logs`);
    await expect(log).toContainText("[0] rank 0 is ready");
    await expect(log).toContainText("[1] rank 1 is ready");
    allowError(cutConnections);
    await server.kill();
    open(server, "go");
    await server.start();
    await expect(log.getByText(/^\[\d] rank \d is done$/)).toHaveCount(2);
    await expect(log.getByText("is ready")).toHaveCount(2);
    await page.getByRole("searchbox", { name: "Search the log" }).fill("rank 1");
    await expect(page.getByRole("status", { name: "Matches" })).toHaveText("2 of 2");
    await shot(page, "logs-merged");
    expect((await downloaded(page)).text).toContain("[1] rank 1 is done\n");
    await page.getByRole("combobox", { name: "Pod" }).click();
    await page.getByRole("option", { name: `${id}-1-1` }).click();
    await expect(log).toHaveText("rank 1 is readyrank 1 is done");
  });

  await test.step("of long logs it merges only the ends, and says so", async () => {
    const id = await server.submit({
      distributed: { framework: "pytorch", nodes: 2 },
      command: "echo first; seq 5000",
    });
    await server.waitFor(id, "Completed");
    await visit(`/workloads?open=${id}&tab=logs`);
    const matches = page.getByRole("status", { name: "Matches" });
    await expect(page.getByRole("note")).toContainText("only the latest lines of each pod");
    await page.getByRole("searchbox", { name: "Search the latest lines" }).fill("first");
    await expect(matches).toHaveText("No matches");
    await shot(page, "logs-cut");
    await choose(page, "Pod", `${id}-1-1`);
    await expect(matches).toHaveText("1 of 1");
    await expect(page.getByRole("note")).toBeHidden();
  });

  await test.step("each run of an array has its own", async () => {
    const id = await server.submit({ array: "3-5", command: "echo run $DROVER_ARRAY_INDEX" });
    await server.waitFor(id, "Completed");
    await visit(`/workloads/${id}?tab=logs`);
    await expect(log).toHaveText("run 3");
    await choose(page, "Run", "5");
    await expect(log).toHaveText("run 5");
  });

  await test.step("200 MB of one progress bar takes little reading", async () => {
    const bars = String.raw`yes '45%|####      |' | tr '\n' '\r' | head -c 200000000`;
    const command = String.raw`echo begun; ${bars}; printf '\r100%%|##########|\n%0900d\n' 7`;
    const id = await server.submit({ command });
    await server.waitFor(id, "Completed");
    await visit(`/workloads/${id}?tab=logs`);
    await expect(log.getByText("100%|##########|", { exact: true })).toBeInViewport();
    await expect(log.getByRole("button")).toHaveText(/Load earlier text \(18\d MiB more\)/);

    const overflows = () => log.evaluate((element) => element.scrollWidth > element.clientWidth);
    expect(await overflows()).toBe(false);
    await page.getByRole("button", { name: "Wrap lines" }).click();
    await expect.poll(overflows).toBe(true);
    await log.press("Home");
    await expect(log.getByText("begun")).toBeInViewport();
  });

  await test.step("a flood is kept up with, in bounded memory", async () => {
    const id = await server.submit({
      command: `echo waiting; ${gate("flood")}; seq 2000000; echo drained; exec sleep 1000`,
      workDir,
    });
    await visit(`/workloads/${id}?tab=logs`);
    await expect(log).toHaveText("waiting");
    open(server, "flood");
    await expect(log.getByText("drained")).toBeInViewport();

    // Back by more than it holds, and then down again, with no line lost or repeated.
    const scrollAndRead = async (top: number) => {
      const { numbers, height } = await log.evaluate((element, to) => {
        const lines = element instanceof HTMLElement ? element.innerText.split("\n") : [];
        element.scrollTop = to;
        return { numbers: lines.map(Number).filter(Boolean), height: element.scrollHeight };
      }, top);
      const first = numbers[0] ?? 0;
      expect(numbers).toEqual(numbers.map((_, index) => first + index));
      expect(height).toBeLessThan(13_000 * 18);
      return first;
    };
    const often = { intervals: [50] };
    await expect.poll(() => scrollAndRead(0), often).toBeLessThan(1_984_000);
    await expect(log.getByRole("button", { name: "Load later text" })).toBeAttached();
    await expect.poll(() => scrollAndRead(1e6), often).toBeGreaterThan(1_999_900);

    const token = await server.addUser("grace");
    await server.cli("project", "add-member", "default", "grace");
    await visit(`/workloads/${id}?tab=logs`, token);
    await expect(page.getByText("administrators may read its logs")).toBeVisible();
  });
});
