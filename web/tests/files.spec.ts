import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { audit, expect, forever, markup, shot, test } from "./fixtures";
import { button, finish } from "./fixtures/controls";
import { drop } from "./fixtures/forms";

const plot = `<svg xmlns="http://www.w3.org/2000/svg" width="420" height="260" onload="alert(1)">
<path d="M30 20V230H400" fill="none" stroke="#888"/>
<path d="M30 30C90 190 200 205 400 215" fill="none" stroke="#4a55cf" stroke-width="2"/></svg>`;

test("files are browsed, read, followed, downloaded and uploaded", async ({
  server,
  page,
  visit,
}) => {
  await server.start();
  const inWork = (path: string) => join(server.work, path);
  for (const folder of ["checkpoints", "results/results"])
    mkdirSync(inWork(folder), { recursive: true });
  const files = {
    "train.py": "import torch\n",
    "model.bin": Buffer.alloc(3 << 20),
    "loss.svg": plot,
    "results/results/results": "step,loss\n",
    [`a & b ${markup}`]: markup,
  };
  for (const [path, content] of Object.entries(files)) writeFileSync(inWork(path), content);
  writeFileSync(Buffer.concat([Buffer.from(inWork("caf")), Buffer.of(0xe9)]), "latin");
  symlinkSync("results", inWork("latest"));
  const id = await server.submit({ name: "resnet", command: forever, workDir: server.work });
  await server.waitFor(id, "Running");

  const content = page.getByRole("log");
  const go = (name: string) =>
    page.getByRole("table", { name: "Files" }).getByRole("link", { name }).click();
  const home = () => page.getByRole("link", { name: "Working directory" }).click();
  const saved = async (name: string) => {
    const coming = page.waitForEvent("download");
    await button(page, name).click();
    const file = await coming;
    return { name: file.suggestedFilename(), path: await file.path() };
  };
  await visit(`/workloads?open=${id}&tab=files`);

  await test.step("odd names stay text, and lead to their files", async () => {
    await expect(page.getByRole("row", { name: "model.bin" })).toContainText("3 MiB");
    await audit(page);
    await shot(page, "files");
    await go(markup);
    await expect(content).toHaveText(markup);
    await page.goBack();
    expect(readFileSync((await saved("Download caf\\xe9")).path, "utf8")).toBe("latin");
    await go("caf\\xe9");
    await expect(content).toHaveText("latin");
    await home();
  });

  await test.step("a text is followed and searched", async () => {
    await go("latest");
    await expect(page.getByRole("row", { name: "train.py" })).toBeHidden();
    await go("results");
    await expect(page).toHaveURL(/path=latest%2Fresults%2F/);
    await expect(page.getByRole("row", { name: "results" })).toContainText("10 B");
    await go("results");
    await expect(content).toHaveText("step,loss");
    appendFileSync(inWork("results/results/results"), "1,0.93\n");
    await expect(content).toContainText("1,0.93");
    await page.getByRole("searchbox", { name: "Search the file" }).fill("0.9");
    await expect(page.getByRole("status", { name: "Matches" })).toHaveText("1 of 1");
    await shot(page, "files-text");
    expect((await saved("Download file")).name).toMatch(/^results/);
    await home();
  });

  await test.step("an image is shown, and a binary file is named as one", async () => {
    await go("loss.svg");
    await expect(page.getByRole("img", { name: "loss.svg" })).toHaveJSProperty("naturalWidth", 420);
    await shot(page, "files-image");
    await home();
    await go("model.bin");
    await expect(page.getByText("A binary file")).toBeVisible();
    await shot(page, "files-binary");
    expect(readFileSync((await saved("Download")).path)).toHaveLength(3 << 20);
    await home();
  });

  await test.step("an upload asks before it replaces a file", async () => {
    const upload = async (text: string) => {
      const choosing = page.waitForEvent("filechooser");
      await page.getByRole("button", { name: "Upload" }).click();
      await (
        await choosing
      ).setFiles({ name: "a+b é.txt", mimeType: "text/plain", buffer: Buffer.from(text) });
    };
    await go("checkpoints");
    await expect(page.getByText("No files here")).toBeVisible();
    await shot(page, "files-empty");
    await upload("one");
    await expect(page.getByRole("row", { name: "a+b é.txt" })).toContainText("3 B");
    await upload("other");
    await finish(page, "Replace");
    await expect(page.getByRole("row", { name: "a+b é.txt" })).toContainText("5 B");
    expect(readFileSync(inWork("checkpoints/a+b é.txt"), "utf8")).toBe("other");
  });

  await test.step("a dropped file is uploaded, and a cancelled one is not", async () => {
    const list = page.getByRole("table", { name: "Files" });
    await page.route(/path=.*late/, () => undefined, { times: 1 });
    await drop(list, "late.txt", "never");
    await drop(list, "queued.txt", "never");
    await expect(page.getByText("Uploading late.txt")).toBeVisible();
    await button(page, "Cancel").click();
    await expect(page.getByRole("meter", { name: "Uploaded" })).toBeHidden();
    await drop(list, "notes.txt", "dropped");
    await expect(list.getByRole("link")).toHaveText(["a+b é.txt", "notes.txt"]);
    expect(readFileSync(inWork("checkpoints/notes.txt"), "utf8")).toBe("dropped");
  });

  await test.step("a sweep has files for each run, and one archive of all", async () => {
    const sweep = await server.submit({
      name: "gaps",
      command: "for i in $(seq 30); do echo $gap > part-$i.txt; done",
      sweep: { method: "grid", parameters: { gap: { values: ["narrow", "wide"] } } },
    });
    await server.waitFor(sweep, "Completed");
    await visit(`/workloads?open=${sweep}&tab=files`);
    await page.getByRole("combobox", { name: "Run" }).click();
    await page.getByRole("option").last().click();
    await page.getByRole("searchbox", { name: "Filter by name" }).fill("-27");
    await expect(page.getByRole("link", { name: /^part/ })).toHaveCount(1);
    await shot(page, "files-sweep");
    await go("part-27.txt");
    await expect(content).toHaveText("wide");
    const archive = await saved("Download all outputs");
    expect(archive.name).toBe("gaps_outputs.tar");
    expect(
      execFileSync("tar", ["-tf", archive.path])
        .toString()
        .match(/part-27/g),
    ).toHaveLength(2);
  });
});
