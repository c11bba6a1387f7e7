// Serves the site under a sub-path, and drives it in Chromium as a user would.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";
import sirv from "sirv";

export * as gridsched from "../../www/pkg/node.js";

const SUB_PATH = "/some/sub-path/";
const PROGRAM = resolve("target/debug/gridsched-under-test");

/** What the command line prints. */
export function cli(words, cwd) {
  return execFileSync(PROGRAM, words, { cwd, encoding: "utf8", maxBuffer: 1e9, stdio: "pipe" });
}

/** Options for a test that reads third-party data. */
export const needsData = { skip: !process.env.GRIDSCHED_DATA && "needs GRIDSCHED_DATA" };

export function data(path) {
  return join(process.env.GRIDSCHED_DATA, path);
}

export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "gridsched-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

function findBrowser() {
  const names = [process.env.CHROMIUM ?? "chromium", "chromium-browser", "google-chrome"];
  const folders = process.env.PATH.split(delimiter);
  return names.flatMap((name) => folders.map((folder) => resolve(folder, name))).find(existsSync);
}

export async function startSite() {
  const files = sirv("www/dist", { dev: true });
  const server = createServer((request, response) => {
    if (!request.url.startsWith(SUB_PATH)) return response.writeHead(404).end();
    request.url = request.url.slice(SUB_PATH.length - 1);
    files(request, response);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const url = `http://127.0.0.1:${server.address().port}${SUB_PATH}`;
  const args = ["--disable-gpu", "--disable-quic"];
  const browser = await chromium.launch({ executablePath: findBrowser(), args });

  /** A first visit. The test `t` fails on any console error, alert or request to another origin. */
  async function visit(t, { fragment = "", ...options } = {}) {
    const context = await browser.newContext({
      viewport: { width: 1440, height: 900 },
      ...options,
    });
    context.setDefaultTimeout(Number(process.env.BROWSER_TIMEOUT_MS ?? 120_000));
    const [problems, requests] = [[], []];
    context.on("console", (line) => line.type() === "error" && problems.push(line.text()));
    context.on("weberror", (error) => problems.push(error.error().stack));
    context.on("dialog", (dialog) => (problems.push(dialog.message()), dialog.dismiss()));
    context.on("request", (request) => requests.push(request.url()));
    const page = await context.newPage();
    await page.goto(url + fragment);
    t.after(async () => {
      await context.close();
      const foreign = requests.filter(
        (address) => !address.replace(/^blob:/, "").startsWith(new URL(url).origin),
      );
      assert.deepEqual([...problems, ...foreign], []);
    });
    const user = new User(page);
    await user.settled();
    return user;
  }

  async function stop() {
    await browser.close();
    server.close();
  }
  return { url, visit, stop };
}

/** The gzipped bytes of the whole site. */
export function siteBytes() {
  const sizes = readdirSync("www/dist").map(
    (name) => gzipSync(readFileSync(`www/dist/${name}`)).length,
  );
  return sizes.reduce((sum, size) => sum + size);
}

class User {
  constructor(page) {
    this.page = page;
  }

  settled() {
    return this.page.locator('#results[aria-busy="false"]').waitFor({ state: "attached" });
  }

  click(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  text(selector) {
    return this.page.locator(selector).innerText();
  }

  async pick(preset) {
    await this.click("Questions");
    await this.page.locator("dialog b").getByText(preset, { exact: true }).click();
    await this.settled();
  }

  /** Does what leads to another project, and waits for its result. */
  async arrive(go) {
    await this.page.evaluate(() => (document.getElementById("results").ariaBusy = "true"));
    await go();
    await this.settled();
  }

  back() {
    return this.arrive(() => this.page.goBack());
  }

  async reload() {
    await this.page.reload();
    await this.settled();
  }

  /** Another tab of the same browser. */
  async newTab(fragment = "") {
    const other = new User(await this.page.context().newPage());
    await other.page.goto(this.page.url().split("#")[0] + fragment);
    await other.settled();
    return other;
  }

  /** The names in the list of projects. */
  async projects() {
    await this.click("Projects");
    await this.page.locator("dialog[open] .kept").waitFor();
    const names = await this.page.locator("dialog .name").allInnerTexts();
    await this.click("Close");
    return names;
  }

  /** Waits until other tabs can see this one's edits: Projects lists nothing before they are stored. */
  async saved() {
    await this.projects();
  }

  async reopen(name) {
    await this.click("Projects");
    await this.arrive(() => this.click(name));
  }

  /** A project with a log keeps its scenario out of the way until it is asked for. */
  async unfold() {
    if (await this.page.locator("#unfold").isVisible()) {
      await this.arrive(() => this.click("Show the scenario"));
    }
  }

  /** Replaces the scenario's text, and does not wait for its result. */
  async type(text) {
    await this.page.getByRole("tab", { name: "TOML" }).click();
    await this.page.getByRole("textbox", { name: "Scenario as TOML" }).click();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  async write(text) {
    await this.type(text);
    await this.settled();
  }

  /** Opens files, given as paths or as an object of texts, and returns the page's message. */
  async open(files) {
    const payloads = Array.isArray(files)
      ? files
      : Object.entries(files).map(([name, text]) => ({
          name,
          mimeType: "",
          buffer: Buffer.from(text),
        }));
    if (await this.page.locator("#notice p").count()) await this.click("Dismiss");
    const [chooser] = await Promise.all([
      this.page.waitForEvent("filechooser"),
      this.click("Open files"),
    ]);
    await chooser.setFiles(payloads);
    const message = await this.text("#notice p");
    await this.settled();
    return message;
  }

  async download(button) {
    const [file] = await Promise.all([this.page.waitForEvent("download"), this.click(button)]);
    return readFileSync(await file.path());
  }

  async exported(button) {
    await this.click("Export");
    const bytes = await this.download(button);
    await this.click("Close");
    return bytes;
  }

  async results() {
    await this.unfold();
    return String(await this.exported("Results as JSON"));
  }

  /** The first policy's mean of a metric. */
  async mean(metric) {
    return JSON.parse(await this.results()).results[0].metrics[metric].mean;
  }

  async scenario() {
    return String(await this.exported("Scenario as TOML"));
  }
}
