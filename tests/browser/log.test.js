// The view for a log gives the command's answer, and keeps what the user has asked.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { inPageTerms } from "../../www/src/flags.js";
import { cli, scratch, startSite } from "./harness.js";
import { cells, commandOf, json, shown } from "./reading.js";

const site = await startSite();
after(site.stop);

/** Jobs that hold all 4 cores in turn and use one. `align b` fails once. */
const SACCT = `JobID|JobName|Submit|Start|Elapsed|State|NodeList|AllocCPUS|ReqMem|MaxRSS|TotalCPU
1|align|2025-03-01T09:00:00|2025-03-01T09:00:00|00:10:00|COMPLETED|n1|4|8G|1G|00:10:00
2|align|2025-03-01T09:00:00|2025-03-01T09:10:00|00:05:00|FAILED|n1|4|8G|1G|00:05:00
3|align|2025-03-01T09:00:00|2025-03-01T09:15:00|00:15:00|COMPLETED|n1|4|8G|1G|00:15:00
4|<b>sort|2025-03-01T09:00:00|2025-03-01T09:30:00|00:10:00|COMPLETED|n1|4|8G|1G|00:10:00
`;

const verdict = (user) => user.page.locator("#log .answer").first().innerText();
const worded = (advice) => shown([inPageTerms(advice.verdict)]);

test("the sample log gets the command's answer, with its text to copy", async (t) => {
  const permissions = ["clipboard-read", "clipboard-write"];
  const [user, folder] = [await site.visit(t, { permissions }), "sim/presets"];
  const card = user.page.locator("#log");
  await user.click("Try a sample log");
  await card.getByText("This replay is trusted").waitFor();
  const advice = json(await commandOf(card), folder);
  assert.equal(await verdict(user), worded(advice));
  await user.click("Copy");
  assert.equal(await user.page.evaluate(() => navigator.clipboard.readText()), advice.best.paste);
  const means = [...advice.alternatives.slice(1), ...advice.what_if].map(({ mean }) => mean);
  const rows = await cells(user, "Settings");
  assert.equal(rows.length, means.length);
  rows.forEach((row, at) => assert.ok(Math.abs(parseFloat(row[1]) / means[at] - 1) < 1e-3));
  const order = join(scratch(t), "order.csv");
  cli(["advise", "sample.joblog", "--out", order], folder);
  assert.deepEqual(await user.download("Save the order as CSV"), readFileSync(order));

  assert.ok(await user.page.locator("#scenario").isHidden());
  await user.unfold();
  await user.page.locator("#comparison .answer").waitFor();
  await user.page.getByRole("tab", { name: "Files" }).click();
  await user.click("Remove sample.joblog");
  assert.ok(await card.isHidden());
});

test("a run is drawn by type, with its waits and failures, and a task is found by name", async (t) => {
  const [user, folder] = [await site.visit(t), scratch(t)];
  const card = user.page.locator("#log");
  await user.open({ "jobs.txt": SACCT });
  await card.getByRole("group", { name: "Longest tasks" }).waitFor();
  const [align] = await cells(user, "Types");
  assert.deepEqual(align.slice(0, 7), ["align", "3", "1", "75%", "1", "4", "1.00"]);
  assert.deepEqual(await card.locator(".legend .key").allInnerTexts(), [
    "align",
    "<b>sort",
    "Failed",
    "Waiting to start",
  ]);
  const colours = await card
    .locator(".gantt canvas")
    .first()
    .evaluate((canvas) => {
      // The last of four lanes, 20 pixels high: a wait of 30 minutes, and then the second type.
      const at = (part) =>
        canvas.getContext("2d").getImageData(96 + part * (canvas.width - 96), 62, 1, 1);
      return [0.31, 0.99].map((part) => [...at(part).data].slice(0, 3));
    });
  assert.deepEqual(colours, [
    [0xdf, 0xe3, 0xe8],
    [0xe6, 0x9f, 0x00],
  ]);
  for (const name of [/^Tasks/, /^Cores/, /^Memory/])
    await card.getByRole("img", { name }).waitFor();

  assert.equal((await cells(user, "Longest tasks"))[0][1], "900 s");
  await card.getByLabel("Find a task").fill("4");
  await user.page.waitForFunction(() => document.querySelectorAll("button.task").length === 1);
  await card.locator("button.task").click();
  await card.locator(".selection").getByText("1,800 s to 2,400 s").first().waitFor();
  assert.equal(await card.locator(".outline:visible").count(), 2);

  writeFileSync(join(folder, "jobs.txt"), SACCT);
  cli(["advise", "jobs.txt", "--html", "report.html"], folder);
  const report = String(await user.exported("Report on the log as HTML"));
  assert.equal(report, readFileSync(join(folder, "report.html"), "utf8"));
  const reader = await user.page.context().newPage();
  await reader.setContent(report);
  assert.equal(
    await reader.locator("h1").innerText(),
    shown([json(["advise", "jobs.txt"], folder).verdict]),
  );
  assert.deepEqual(
    [await reader.locator("svg").count(), await reader.locator("b").count()],
    [2, 0],
  );
});

test("the settings and the deadline come back from a reload, a link and a ZIP file", async (t) => {
  const user = await site.visit(t);
  const times = `seconds\n${"10\n".repeat(12)}`;
  await user.open({ "times.csv": times });
  await user.arrive(() => user.click("Replay as a log"));
  const card = user.page.locator("#log");
  await card.getByLabel("Workers").fill("3");
  await user.click("Replay");
  await card.getByText("--workers 3").waitFor();
  await card.getByText("This log has no start times").waitFor();
  const ask = async (deadline, answer) => {
    await card.getByLabel("Deadline").fill(deadline);
    await card.getByLabel("Confidence").fill("90");
    await user.click("Find the least");
    await card.getByText(answer).waitFor();
  };
  await ask("soon", /“Deadline”.*soon is not a time/);
  // Four workers need three rounds of 10 s, and six need two.
  await ask("00:00:26", "The fewest workers: 6.");
  const answered = async ({ page }) => {
    await page.getByText("The fewest workers: 6.").waitFor();
    await page.getByText("--workers 3 --deadline 00:00:26 --confidence '90%'").waitFor();
  };
  await user.reload();
  await answered(user);

  await user.click("Share");
  const { hash } = new URL(await user.page.getByLabel("Link").inputValue());
  await user.click("Close");
  const zip = await user.exported("Scenario and files as ZIP");
  const other = await site.visit(t, { fragment: hash });
  await answered(other);
  await other.pick("workflow");
  assert.doesNotMatch(await other.open({ "times.zip": zip }), /Not used/);
  await answered(other);
});
