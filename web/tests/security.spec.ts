import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";

/** Gives the rule that a thing breaks, or "" if the page lets it be. */
function violation(page: Page, thing: "image" | "style" | "frame" | "request", address: string) {
  return page.evaluate(
    ([what, src]) =>
      new Promise<string>((resolve) => {
        document.onsecuritypolicyviolation = (event) => resolve(event.effectiveDirective);
        const onload = () => resolve("");
        const add = (tag: string, settings: object) =>
          document.body.append(Object.assign(document.createElement(tag), settings));
        if (what === "image") add("img", { src, onload });
        if (what === "style") add("style", { textContent: "body { color: red }", onload });
        if (what === "frame") add("iframe", { src });
        if (what === "request") fetch(src, { mode: "no-cors" }).then(onload, () => undefined);
      }),
    [thing, address] as const,
  );
}

test("the page runs and loads nothing but its own files", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  await server.start();
  const origins = new Set<string>();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  await visit("/profile");
  await expect(page.getByRole("table", { name: "Tokens and sessions" })).toBeVisible();
  await page.evaluate(async () => void (await document.fonts.ready));
  expect([...origins]).toEqual([server.url]);

  allowError(/Content Security Policy|TrustedHTML|TrustedScript/);
  const refusals = await page.evaluate(() => {
    const code = "document.title = 'taken'";
    const attempts = [
      () => (document.body.innerHTML = `<img src=x onerror="${code}">`),
      () => (document.createElement("script").textContent = code),
      () => (document.createElement("script").src = "/healthz"),
      () => document.body.setAttribute("onclick", code),
    ];
    return attempts.map((attempt) => {
      try {
        attempt();
        return "allowed";
      } catch (error) {
        return String(error);
      }
    });
  });
  for (const refusal of refusals) expect(refusal).toContain("Trusted");

  // The same server under another name is another origin.
  const elsewhere = `${server.url.replace("127.0.0.1", "localhost")}/healthz`;
  expect(await violation(page, "image", elsewhere)).toBe("img-src");
  expect(await violation(page, "request", elsewhere)).toBe("connect-src");
  expect(await violation(page, "frame", elsewhere)).toBe("frame-src");
  expect(await violation(page, "style", "")).toBe("style-src-elem");

  await test.step("a script that got into the page's own text does not run", async () => {
    await page.route("**/profile", async (route) => {
      const response = await route.fetch();
      const injected = "<script>localStorage.setItem('taken', 'yes')</script></head>";
      await route.fulfill({ response, body: (await response.text()).replace("</head>", injected) });
    });
    const complaint = page.waitForEvent("console", (each) => each.text().includes("inline script"));
    await page.reload();
    await complaint;
    expect(await page.evaluate(() => localStorage.getItem("taken"))).toBeNull();
  });
});

test("a page that a workload serves or writes cannot act as the user", async ({
  server,
  page,
  visit,
  allowError,
}) => {
  await server.start();
  const html = `<title>unrun</title><script>document.title = "ran"</script>`;
  writeFileSync(join(server.work, "index.html"), html);
  const id = await server.submit({
    command: "cat index.html; exec python3 -m http.server -b 127.0.0.1 $DROVER_PORT_WEB",
    workDir: server.work,
    connections: [{ name: "web" }],
  });
  await visit("/profile");
  const tokens = async () => (await server.api.GET("/api/v1/tokens")).data?.total;
  const before = await tokens();

  await test.step("through the gateway, it has another origin and no credentials", async () => {
    const application = await page.context().newPage();
    await application.goto((await server.cli("connect", id, "--no-browser")).trim());
    await expect(application).toHaveTitle("ran");
    const consolesWindow = application.waitForEvent("popup");
    const asked = application.waitForResponse(`${server.url}/api/v1/tokens`);
    const found = await application.evaluate(async (url) => {
      const credentials = "include";
      const tried = (work: () => unknown) =>
        Promise.resolve()
          .then(work)
          .catch(() => "refused");
      await tried(() =>
        fetch(`${url}/api/v1/tokens`, { method: "POST", mode: "no-cors", credentials }),
      );
      return {
        isSameOrigin: location.origin === url,
        stored: localStorage.length,
        cookies: document.cookie,
        read: await tried(() => fetch(`${url}/api/v1/me`, { credentials })),
      };
    }, server.url);
    expect(found).toEqual({ isSameOrigin: false, stored: 0, cookies: "", read: "refused" });
    expect((await asked).status()).toBe(401);

    const opened = await application.evaluateHandle((url) => window.open(url), server.url);
    const popup = await consolesWindow;
    await expect(popup.getByRole("button", { name: "Account:" })).toBeVisible();
    await expect.poll(() => opened.evaluate((other) => other?.closed)).toBe(true);

    const blocked = application.waitForEvent("console", (each) =>
      each.text().includes("frame-ancestors"),
    );
    await application.evaluate(
      (src) => document.body.append(Object.assign(document.createElement("iframe"), { src })),
      server.url,
    );
    await blocked;
  });

  await test.step("as a log or a file, it is no page of the console's origin", async () => {
    allowError(/sandboxed|Content Security Policy|status of 40[14] .*favicon/);
    const passFor = async (part: string) => {
      const body = { target: `/api/v1/workloads/${id}/${part}` };
      return `${server.url}${(await server.api.POST("/api/v1/me/passes", { body })).data?.url}`;
    };
    // Even if something on the way were to call it HTML.
    await page.route("**/passes/*", async (route) => {
      const response = await route.fetch();
      const policy = response.headers()["content-security-policy"] ?? "";
      const headers = { "Content-Type": "text/html", "Content-Security-Policy": policy };
      await route.fulfill({ response, headers });
    });
    for (const part of ["files/content?path=index.html", "logs"]) {
      await page.goto(await passFor(part));
      await expect(page).toHaveTitle("unrun");
      expect(await page.evaluate(() => window.origin)).toBe("null");
    }
  });
  expect(await tokens()).toBe(before);
});
