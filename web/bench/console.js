// Times the console in Chromium, for bench/console.py, and prints the results as JSON.
// Its environment has CHROMIUM, DROVER_URL, DROVER_TOKEN and REPEATS, and may have LOG_WORKLOAD.

/* global document, fetch, history, MutationObserver, performance, requestAnimationFrame */
/* global setTimeout, window */

import { chromium } from "playwright-core";

const { CHROMIUM, DROVER_URL, DROVER_TOKEN, REPEATS, LOG_WORKLOAD } = process.env;

const changes = {
  "sort by name": { press: "Workload" },
  "sort by cost": { press: "Cost" },
  "sort by pods": { press: "Pods" },
  "only pending": { press: "Pending" },
  "filter by department": { query: "filter=department==research" },
  search: { query: "search=resnet" },
};

/** In the page: `drawn(test)` gives the time at which what passes the test has been painted. */
function watch() {
  window.drawn = (test) =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!test()) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
      });
      const all = { subtree: true, childList: true, attributes: true, characterData: true };
      observer.observe(document, all);
    });
  window.table = window.drawn(() => document.querySelector("[role=row][aria-selected]"));
  window.logEnd = window.drawn(() =>
    document.querySelector("[role=log]")?.textContent.includes("the last line"),
  );
}

/** In the page: from the change to its rows, and then the same request by itself. */
async function timeChange({ press, query, token }) {
  const grid = document.querySelector("[role=grid]");
  let hasBegun = false;
  const shown = window.drawn(() => {
    hasBegun ||= grid.ariaBusy === "true";
    return hasBegun && grid.ariaBusy === "false";
  });
  const buttons = [...document.querySelectorAll("[role=columnheader] button, [aria-pressed]")];
  const began = performance.now();
  if (press) buttons.find((button) => button.textContent.startsWith(press)).click();
  else history.pushState(history.state, "", `?${query}`);
  const inBrowser = (await shown) - began;

  const { name } = performance
    .getEntriesByType("resource")
    .findLast((entry) => entry.name.includes("/api/v1/workloads?"));
  const asked = performance.now();
  await (await fetch(name, { headers: { Authorization: `Bearer ${token}` } })).json();
  return { inBrowser, bare: performance.now() - asked };
}

/** In the page: what came over the wire, but for the API's replies. */
function bytesLoaded() {
  return performance
    .getEntries()
    .filter((entry) => entry.transferSize && !entry.name.includes("/api/"))
    .reduce((sum, entry) => sum + entry.transferSize, 0);
}

const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu"] });

/** With nothing in the cache. */
async function open(path) {
  const localStorage = [{ name: "drover.token", value: DROVER_TOKEN }];
  const page = await browser.newPage({
    viewport: { width: 1440, height: 900 },
    storageState: { cookies: [], origins: [{ origin: DROVER_URL, localStorage }] },
  });
  await page.addInitScript(watch);
  await page.goto(DROVER_URL + path, { waitUntil: "commit" });
  return page;
}

const results = {};
const note = (name, value) => (results[name] ??= []).push(value);

for (let repeat = 0; repeat < Number(REPEATS); repeat++) {
  const page = await open("/workloads");
  note("first rows", await page.evaluate(() => window.table));
  await page.waitForLoadState("networkidle");
  note("bytes", await page.evaluate(bytesLoaded));
  for (const [name, change] of Object.entries(changes)) {
    const { inBrowser, bare } = await page.evaluate(timeChange, { ...change, token: DROVER_TOKEN });
    note(name, inBrowser);
    note(`${name}: bare`, bare);
  }
  await page.close();

  if (LOG_WORKLOAD) {
    const log = await open(`/workloads/${LOG_WORKLOAD}?tab=logs`);
    note("log", await log.evaluate(() => window.logEnd));
    await log.close();
  }
}
await browser.close();
console.log(JSON.stringify(results));
