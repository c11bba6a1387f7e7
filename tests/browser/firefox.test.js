// The main path in Debian's Firefox, through WebDriver BiDi. Playwright needs a build of its own.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import sirv from "sirv";
import { cli, scratch } from "./harness.js";
import { plain } from "./scenarios.js";

const TIMEOUT_MS = Number(process.env.BROWSER_TIMEOUT_MS ?? 120_000);

async function visit(t, downloads) {
  const server = createServer(sirv("www/dist", { dev: true })).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const find = 'command -v "${FIREFOX:-firefox-esr}" || command -v firefox';
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: execFileSync("sh", ["-c", find], { encoding: "utf8" }).trim(),
    timeout: TIMEOUT_MS,
    defaultViewport: { width: 1440, height: 900 },
    extraPrefsFirefox: { "browser.download.folderList": 2, "browser.download.dir": downloads },
  });
  t.after(() => browser.close());
  const [page, problems] = [await browser.newPage(), []];
  page.setDefaultTimeout(TIMEOUT_MS);
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (line) => line.type() === "error" && problems.push(line.text()));
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  return { page, problems };
}

test("Firefox runs, advises, opens, edits, draws, exports, keeps and shares a scenario", async (t) => {
  const folder = scratch(t);
  const { page, problems } = await visit(t, folder);
  const settled = () => page.waitForSelector('#results[aria-busy="false"]');
  const shows = (selector, text) =>
    page.waitForFunction(
      (selector, text) => document.querySelector(selector)?.textContent.includes(text),
      {},
      selector,
      text,
    );
  const click = (name) => page.locator(`::-p-xpath(//button[normalize-space()="${name}"])`).click();
  await settled();
  await shows("#comparison tbody", "awfss");

  await click("Try a sample log");
  await shows("#log .answer", "longest first");
  await shows("#log .gantt", "recorded ends at");

  const file = join(folder, "mine.toml");
  writeFileSync(file, plain({ runs: 3 }));
  await (await page.$("#picker")).uploadFile(file);
  await shows("#comparison tbody", "10 s");

  await click("TOML");
  await page.locator(".cm-content").click();
  await page.keyboard.down("Control");
  await page.keyboard.press("End");
  await page.keyboard.up("Control");
  await page.keyboard.type("mean_work = 7\n");
  await shows("#comparison tbody", "70 s");
  await settled();

  const pixel = await page.$eval(".gantt canvas", (canvas) => [
    ...canvas.getContext("2d").getImageData(110, 15, 1, 1).data,
  ]);
  assert.deepEqual(pixel, [0x00, 0x72, 0xb2, 0xff]);
  await page.locator(".gantt canvas").click({ offset: { x: 110, y: 15 } });
  await shows("#selection", "For7 s");

  await click("Export");
  await click("Results as JSON");
  writeFileSync(file, `${plain({ runs: 3 })}mean_work = 7\n`);
  const [saved, expected] = [join(folder, "mine-results.json"), cli(["run", file, "--json"])];
  for (let waited = 0; !(existsSync(saved) && readFileSync(saved).length); waited += 50) {
    assert.ok(waited < TIMEOUT_MS, "nothing was downloaded");
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  assert.equal(readFileSync(saved, "utf8"), expected);

  await page.reload();
  await shows("#comparison tbody", "70 s");
  await click("Share");
  const link = await page
    .locator("dialog input")
    .map((input) => input.value)
    .wait();
  await page.keyboard.press("Escape");
  await click("Questions");
  await page.locator('::-p-xpath(//dialog//b[.="workflow"])').click();
  await page.waitForSelector(".graph svg");
  await page.evaluate((link) => location.assign(link), link);
  await shows("#comparison tbody", "70 s");
  assert.deepEqual(problems, []);
});
