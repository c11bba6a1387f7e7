// What the charts show, read off their pixels and their words, against cases worked out by hand.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { inUnit, unitOf } from "../../www/src/format.js";
import { thin } from "../../www/src/sim/thin.js";
import { startSite } from "./harness.js";
import { plain } from "./scenarios.js";

const site = await startSite();
after(site.stop);

/** Where the bars of a Gantt chart begin, and how high one of a few lanes is. */
const [LEFT, LANE] = [96, 20];

/** A slow site with the only file, and a fast one that the file takes 10 s to reach. */
const grid = ({ policies, duration, classes }) => `version = 1
kind = "datagrid"
policies = [${policies}]
grid.wan = "10MB/s"
grid.sites = [{ name = "slow", speed = 1 }, { name = "fast", speed = 4 }]
data = [{ name = "in", size = "100MB", files = 1 }]
jobs.duration = ${duration}
jobs.classes = [${classes.map((keys) => `{ ${keys}, arrivals = "regular", input = "in" }`)}]
`;

const workflow = (policies, rest = "") => `version = 1
kind = "workflow"
policies = [${policies}]
platform.clusters = [{ name = "node", speed = [2, 1] }]
workflow.tasks = [{ id = "first", work = 20 }, { id = "second", work = 20, inputs = { first = 0 } }]
${rest}`;

/** Red, green, blue and opacity of each pixel along a line of the first Gantt chart's bars. */
async function line({ page }, y) {
  const read = (canvas, [x, y]) => [
    ...canvas.getContext("2d").getImageData(x, y, canvas.width - x, 1).data,
  ];
  const bytes = await page.locator(".gantt canvas").first().evaluate(read, [LEFT, y]);
  return Array.from({ length: bytes.length / 4 }, (_, at) => bytes.slice(4 * at, 4 * at + 4));
}
const isBlue = ([red, , blue, opacity]) => opacity > 0 && blue > red + 100;
const isOrange = ([red, , blue, opacity]) => opacity > 120 && red > blue + 100;

const chart = ({ page }, name) => page.getByRole("img", { name });

/** What a chart says with the pointer at a place, from 0 to 1 across and down. */
async function readout(user, name, across, down) {
  const area = user.page.locator(".chart", { has: chart(user, name) }).locator(".u-over");
  const { width, height } = await area.boundingBox();
  await area.hover({ position: { x: across * width, y: down * height } });
  return user.text(".tooltip:visible");
}

test("brief work is as pale as it is rare, and a lone brief transfer shows", async (t) => {
  const user = await site.visit(t);
  // A job reads for 1 s and computes for 19 s, every 100 s.
  const classes = ['name = "a", work = 19, mean_gap = 100'];
  await user.write(grid({ policies: '"owner-computes"', duration: 500_000, classes }));
  const work = (await line(user, LANE / 2)).filter(isBlue);
  const busy = work.reduce((sum, pixel) => sum + pixel[3] / 255, 0) / work.length;
  assert.ok(Math.abs(busy - 0.2) < 0.03, `${busy}`);

  // The one copy takes a fiftieth of a pixel, in the lane below the slow site's and the fast one's.
  const long = ['name = "a", work = 100, mean_gap = 50_000'];
  await user.write(grid({ policies: '"greedy"', duration: 500_000, classes: long }));
  assert.equal((await line(user, 2.5 * LANE)).filter(isOrange).length, 1);
});

test("load keeps its peaks, and its axis has the units of the Gantt chart", async (t) => {
  const user = await site.visit(t);
  const classes = ["a", "b", "c"].map((name) => `name = "${name}", work = 1, mean_gap = "1.01d"`);
  await user.write(grid({ policies: '"owner-computes"', duration: '"1000d"', classes }));
  assert.match(await readout(user, /^Load/, 0.5, 0.05), /slow\s+3 at time 1\.3\d* y/);
  assert.match(await readout(user, /^Disk in use/, 0.5, 0.05), /slow\s+100 MB at/);
});

test("among a thousand hosts, the slow one that sets the makespan is drawn and named", async (t) => {
  const user = await site.visit(t);
  const others = `[[platform.clusters]]\nname = "slow"\nspeed = [0.01]
[[platform.clusters]]\nname = "b"\nnodes = 501\n[dispatch]\nmode = "central"\n[workload]`;
  await user.write(plain({ nodes: 501, tasks: 1003 }).replace("[workload]", others));
  assert.match(await user.text(".gantt figcaption"), /ends at 100 s · slow\S* finishes last/);
  assert.ok(isBlue((await line(user, 128)).at(-5)));
  await user.page.locator(".gantt canvas").hover({ position: { x: 600, y: 128 } });
  assert.match(await user.text(".tooltip:visible"), /compute on slow/);
});

test("policies are overlaid, or side by side on one scale", async (t) => {
  const user = await site.visit(t);
  await user.write(plain({ policies: '"ss", { name = "css", chunk = 40, label = "whole" }' }));
  const scales = await chart(user, /^Chunk size/).evaluateAll((all) =>
    all.map(({ ariaLabel }) => ariaLabel.split(": ").at(-1)),
  );
  assert.deepEqual(scales, Array(2).fill("tasks, 0 to 42, against time"));

  // Under `whole`, one host does all the work, and `ss` is done after a quarter of that time.
  assert.equal(await chart(user, /^Utilization/).count(), 1);
  assert.match(await readout(user, /^Utilization/, 0.1, 0.05), /ss\s+100% at/);
  assert.match(await readout(user, /^Utilization/, 0.6, 0.76), /whole\s+25% at/);
  await user.page.getByLabel("How to show Utilization").selectOption("side by side");
  assert.equal(await chart(user, /^Utilization/).count(), 2);
});

test("a sweep over doubling values has a log axis, and the units of the table", async (t) => {
  const user = await site.visit(t);
  await user.write(plain({ policies: '{ name = "css", chunk = 40 }' }));
  await user.page.getByLabel("Key", { exact: true }).fill("platform.clusters.0.nodes");
  await user.page.getByLabel("Values", { exact: true }).fill("1..16:x2");
  await user.click("Sweep");
  // One host of four works, and four is in the middle only on a log axis.
  assert.match(await readout(user, /^Above the bound/, 0.5, 0.8), /300% at \S+ 4$/);
});

test("a share short of all is never rounded up to it", () => {
  const share = (value) => inUnit(value, unitOf("on_time", value), 3);
  assert.deepEqual([0.0461, 0.99996, 1].map(share), ["4.61%", "99.996%", "100%"]);
});

test("thinning keeps how long a level holds, the inside of a cloud, and the extreme series", () => {
  const x = Array.from({ length: 50_000 }, (_, at) => at);
  const one = (style, series) => thin({ style, series: [{ name: "", ...series }] }).series[0];
  const steps = one("steps", { x: [...x, 1e6], y: [...x.map((at) => [0, 9, 5, 4][at % 4]), 4] });
  assert.ok(steps.x.length < x.length / 4 && steps.y.includes(9));
  assert.deepEqual(steps.y.slice(-2), [4, 4]);
  const cloud = one("points", { x, y: x.map((at) => at % 7) });
  assert.ok(cloud.x.length < x.length / 4);
  assert.equal(new Set(cloud.y).size, 7);
  const many = x.slice(0, 500).map((at) => ({ name: at, x: [0], y: [at === 7 ? 2 : 1] }));
  assert.ok(thin({ style: "lines", series: many }).series.some(({ name }) => name === 7));
});

test("the graph names the copy that won, and shares its selection with the Gantt chart", async (t) => {
  const user = await site.visit(t);
  // The planner believes in the first host, but the copy on the second is sooner done.
  const slowed = 'platform.profiles = [{ hosts = ["node-0"], speed = [[0, 1], [0.001, 0.1]] }]';
  await user.write(workflow('{ name = "heft", recovery = { copies = 2 } }', slowed));
  await user.page.locator(".graph .tasks > *").first().click();
  await user.page.locator("#selection").filter({ hasText: "Compute onnode-1" }).waitFor();
  assert.match(
    await user.text('[aria-label="Workflow graph"]'),
    /Ran on\s+node-1, 0 s to 20 s\s+Copy cancelled on\s+node-0/,
  );
  await user.page.locator(".gantt canvas").click({ position: { x: 800, y: 1.7 * LANE } });
  await user.page.locator(".graph .chosen").filter({ hasText: "second" }).waitFor();
});

test("a failed task is marked at every time, and bars carry their tasks' names", async (t) => {
  const user = await site.visit(t);
  await user.page.evaluate(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    window.written = [];
    CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
      if (this.canvas.closest(".gantt")) window.written.push(text);
      fillText.call(this, text, ...place);
    };
  });
  await user.write(workflow('"heft"', 'faults.forced = [{ task = "second", class = "crash" }]'));
  const written = await user.page.evaluate(() => window.written);
  assert.ok(written.includes("first") && written.includes("second"));
  const width = (parts) =>
    user.page.locator(`.graph ${parts} > :last-child`).evaluate((part) => part.getBBox().width);
  for (const key of ["Home", "End"]) {
    await user.page.getByRole("slider", { name: "Time in the graph" }).press(key);
    assert.equal(await user.page.locator(".graph .failures > *").count(), 1);
  }
  assert.ok((await width(".failures")) > (await width(".tasks")));
});

test("on a phone, long names hide neither the table's numbers nor a chart's values", async (t) => {
  const user = await site.visit(t, { viewport: { width: 390, height: 800 } });
  const label = "deadline fallbacks=3 load_correction=true and_a_great_deal_more_than_that";
  await user.write(plain({ policies: `{ name = "ss", label = "${label}" }` }));
  const isWhole = async (selector) => {
    const { x, width } = await user.page.locator(selector).first().boundingBox();
    return x >= 0 && x + width <= 390 - 12;
  };
  assert.ok(await isWhole("#comparison tbody td"));
  assert.match(await readout(user, /^Utilization/, 0.9, 0.05), /100% at/);
  assert.ok(await isWhole(".tooltip:visible"));
});

test("legends follow the theme, which is remembered", async (t) => {
  const user = await site.visit(t, { colorScheme: "light" });
  const marker = user.page.locator(".u-marker").first();
  const colour = () => marker.evaluate((it) => getComputedStyle(it).borderTopColor);
  assert.equal(await colour(), "rgb(0, 114, 178)");
  await user.click("Switch between light and dark");
  assert.equal(await colour(), "rgb(47, 147, 208)");
  await user.page.reload();
  await user.settled();
  assert.equal(await colour(), "rgb(47, 147, 208)");
});
