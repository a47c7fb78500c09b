import { existsSync } from "node:fs";
import { audit, expect, markup, shot, test } from "./fixtures";

test("a terminal opens in each pod, and ends when it is closed", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  await server.start();
  const id = await server.submit({
    name: "llama-finetune",
    distributed: { framework: "pytorch", nodes: 2 },
    command: "exec sleep 1000",
    env: { HOME: server.work },
    hold: true,
  });
  const screen = page.getByRole("group", { name: "Terminal" });
  const session = page.getByRole("status", { name: "Session" });
  const enter = async (line: string) => {
    await expect(session).toHaveText("Connected");
    // xterm takes no inserted text while it thinks a key is down, as after Shift+Escape.
    await page.keyboard.press("Shift");
    await page.keyboard.insertText(line);
    await page.keyboard.press("Enter");
  };
  const ask = async (name: string, words: string) => {
    await enter(`echo "${name}=${words}."`);
    const answer = screen.getByText(new RegExp(`^${name}=\\d+\\.`));
    return /\d+/.exec((await answer.textContent()) ?? "")?.[0];
  };
  await visit(`/workloads?open=${id}&tab=terminal`);

  await test.step("it waits for the pod, and then runs what is typed", async () => {
    await expect(page.getByText("No pod is running")).toBeVisible();
    await shot(page, "terminal-empty");
    await server.cli("release", id);
    expect(await ask("rank", "$RANK")).toBe("0");
    await enter(String.raw`printf '\033[38;2;10;90;200m%s\033[0m\n' "true""colour" '${markup}'`);
    await expect(screen.getByText("truecolour")).toHaveCSS("color", "rgb(10, 90, 200)");
    await expect(screen.getByText(markup, { exact: true })).toBeVisible();
    await audit(page);
    await shot(page, "terminal");
  });

  await test.step("its size follows the window", async () => {
    const rows = Number(await ask("tall", "$(stty size | cut -d' ' -f1)"));
    await page.setViewportSize({ width: 1440, height: 600 });
    await enter(`until [ $(stty size | cut -d' ' -f1) -lt ${rows} ]; do sleep 0.1; done`);
    expect(Number(await ask("short", "$(stty size | cut -d' ' -f1)"))).toBeLessThan(rows);
    await page.setViewportSize({ width: 1440, height: 900 });
  });

  await test.step("Escape is the shell's, and Shift+Escape leaves", async () => {
    await enter(`echo "rea""ding"; od -An -tx1 -N1`);
    await expect(screen.getByText("reading", { exact: true })).toBeVisible();
    await page.keyboard.press("Escape");
    await page.keyboard.press("Enter");
    await expect(screen.getByText(/^\s*1b\s*$/)).toBeVisible();
    const shell = await ask("shell", "$$");
    await page.keyboard.press("Shift+Escape");
    await expect(page.getByRole("button", { name: "Disconnect" })).toBeFocused();
    await page.keyboard.press("Enter");
    await expect(session).toContainText("You closed the shell");
    await expect.poll(() => existsSync(`/proc/${shell}`)).toBe(false);
  });

  await test.step("an ended shell says so, and another can be opened", async () => {
    await page.getByRole("button", { name: "Reconnect" }).click();
    await enter("exit 3");
    await expect(session).toContainText("ended with status 3");
    await shot(page, "terminal-ended");
  });

  await test.step("so does a lost connection", async () => {
    allowError(/ERR_(CONNECTION_\w+|EMPTY_RESPONSE)/);
    await page.getByRole("button", { name: "Reconnect" }).click();
    await ask("before", "$$");
    await server.kill();
    await expect(session).toContainText("The connection was lost");
    await page.getByRole("button", { name: "Reconnect" }).click();
    await expect(session).toContainText("The server did not answer");
    await server.start();
    await page.getByRole("button", { name: "Reconnect" }).click();
    await ask("after", "$$");
  });

  await test.step("another pod has another shell, which ends with its tab", async () => {
    await page.getByRole("combobox", { name: "Pod" }).click();
    await page.getByRole("option", { name: `${id}-1-1` }).click();
    await expect(page).toHaveURL(new RegExp(`pod=${id}-1-1`));
    await expect(screen).not.toContainText("after=");
    expect(await ask("rank", "$RANK")).toBe("1");
    const shell = await ask("shell", "$$");
    await page.getByRole("tab", { name: "Logs" }).click();
    await expect.poll(() => existsSync(`/proc/${shell}`)).toBe(false);
  });

  await test.step("what was on the screen outlasts the pod", async () => {
    await page.getByRole("tab", { name: "Terminal" }).click();
    await ask("last", "$$");
    await server.cli("stop", id);
    await expect(session).toContainText("Its pod no longer runs");
    await expect(page.getByRole("button", { name: "Reconnect" })).toBeDisabled();
    await expect(screen).toContainText(/last=\d+/);
  });
});
