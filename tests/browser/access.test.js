import assert from "node:assert/strict";
import { after, test } from "node:test";
import axe from "axe-core";
import { gridsched, startSite } from "./harness.js";

const site = await startSite();
after(site.stop);

async function assertUsable({ page }, view) {
  const { violations } = await page.evaluate(
    `${axe.source}; axe.run({ resultTypes: ["violations"] })`,
  );
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${view}: ${id}: ${nodes[0].html}`),
    [],
  );
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  assert.ok(overflow <= 0, `${view} is ${overflow} pixels too wide`);
}

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 360],
]) {
  test(`every view, ${colorScheme} and ${width} pixels wide, passes axe and fits`, async (t) => {
    const user = await site.visit(t, { colorScheme, viewport: { width, height: 800 } });
    for (const name of ["Questions", "Papers", "Projects", "Share", "Export"]) {
      await user.click(name);
      await user.page.locator("dialog[open]").waitFor();
      await assertUsable(user, name);
      await user.page.keyboard.press("Escape");
    }
    await user.click("Try a sample log");
    await user.page.locator("#log .answer").waitFor();
    await assertUsable(user, "a log");
    for (const { name } of gridsched.kinds()) {
      await user.pick(name);
      await assertUsable(user, name);
    }
    await user.write("version = 1\nkind = 'lod-sharing' # a slip");
    await assertUsable(user, "a fault");
  });
}

test("the keyboard alone picks a preset, changes tab and reaches a chunk", async (t) => {
  const user = await site.visit(t);
  const { page } = user;
  const tabTo = async (selector) => {
    for (let presses = 0; presses < 200; presses++) {
      await page.keyboard.press("Tab");
      if (await page.evaluate((s) => document.activeElement.matches(s), selector)) return;
    }
    assert.fail(`Tab does not reach ${selector}`);
  };
  await tabTo("#browse");
  await page.keyboard.press("Enter");
  await tabTo(".gallery button:nth-child(2)");
  await page.keyboard.press("Enter");
  await user.settled();
  assert.equal(await user.text("#scenario-name"), gridsched.presets()[1].name);

  await tabTo(".gantt canvas");
  await page.keyboard.press("ArrowDown");
  await page.locator("#selection .facts").waitFor();
  await tabTo("#form-tab");
  await page.keyboard.press("ArrowRight");
  await tabTo(".cm-content");
});
