import { audit, expect, forever, markup, shot, test } from "./fixtures";

test("the frame leads to every place, by keyboard and on a phone", async ({
  server,
  page,
  visit,
}) => {
  await server.start();
  const id = await server.submit({ name: "resnet", command: forever });
  const sidebar = page.getByRole("navigation", { name: "Main" });

  await test.step("an unknown address says so, and the first stop of Tab skips the menu", async () => {
    await visit("/no/such/page");
    await expect(page.getByText("There is no such page")).toBeVisible();
    await shot(page, "not-found");
    await page.keyboard.press("Tab");
    await expect(page.getByRole("button", { name: "Skip to the page" })).toBeFocused();
    await page.keyboard.press("Enter");
    await expect(page.getByRole("main")).toBeFocused();
  });

  await test.step("Ctrl+K finds a workload", async () => {
    await page.keyboard.press("Control+k");
    const field = page.getByLabel("A page, project or workload");
    await field.fill(markup);
    await expect(page.getByText("Nothing has that name.")).toBeVisible();
    await field.fill("resn");
    await expect(page.getByRole("option")).toHaveText([new RegExp(`resnet · ${id}`)]);
    await audit(page);
    await shot(page, "palette");
    await page.keyboard.press("Enter");
    await expect(page).toHaveURL(`${server.url}/workloads/${id}`);
  });

  await test.step("a chosen theme outlasts a reload", async () => {
    await page.getByRole("button", { name: /^Account/ }).click();
    await page.getByRole("menuitem", { name: "Dark" }).click();
    await page.reload();
    await expect(sidebar).toBeVisible();
    await expect(page.locator("html")).toHaveAttribute("data-mantine-color-scheme", "dark");
  });

  await test.step("a read-only sign-in shows beside the name", async () => {
    await expect(sidebar).not.toContainText("Read-only");
    await visit("/", (await server.cli("token", "create", "--read-only")).trim());
    await expect(sidebar).toContainText("Read-only");
  });

  await test.step("on a phone the menu opens in the page's place", async () => {
    await page.setViewportSize({ width: 390, height: 844 });
    await expect(sidebar).toBeHidden();
    await page.getByRole("button", { name: "Menu", exact: true }).click();
    await sidebar.getByRole("link", { name: "Queues" }).click();
    await expect(sidebar).toBeHidden();
    await expect(page.getByRole("heading", { level: 1 })).toContainText("Queues");
  });
});

test("it says when the server is away, keeps what it shows, and recovers", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  allowError(/net::ERR_(CONNECTION|EMPTY_RESPONSE|CONTENT_LENGTH|INCOMPLETE)/);
  await server.start();
  await server.submit({ name: "before", command: forever });
  await visit("/workloads");
  const row = (name: string) => page.getByRole("row", { name });
  const banner = page.getByRole("alert").filter({ hasText: "The server is not answering" });
  await expect(row("before")).toContainText("Running");

  await server.kill();
  await expect(banner).toBeVisible();
  await expect(row("before")).toContainText("Running");
  await audit(page);
  await shot(page, "server-away");

  await server.start();
  await server.submit({ name: "after", command: forever });
  await expect(banner).toBeHidden();
  await expect(row("after")).toContainText("Running");
});

test("the first load is under 400 kB, and all of it comes from the server", async ({
  server,
  page,
  visit,
}) => {
  await server.start();
  await server.submit({ name: "resnet", command: forever });
  for (const path of ["/", "/workloads"]) {
    await page.route("**", (route) => route.continue()); // Routing turns the cache off.
    await visit(path);
    await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    await page.waitForLoadState("networkidle");
    const loads = await page.evaluate(() =>
      ["navigation", "resource"]
        .flatMap((type) => performance.getEntriesByType(type) as PerformanceResourceTiming[])
        .map(({ name, encodedBodySize }) => ({ name, encodedBodySize })),
    );
    expect(loads.filter(({ name }) => !name.startsWith(`${server.url}/`))).toEqual([]);
    const bytes = loads.reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0);
    expect(bytes, path).toBeGreaterThan(100_000);
    expect(bytes, path).toBeLessThan(400_000);
  }
});
