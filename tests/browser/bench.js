// The page's three budgets: weight, Gantt redraw, and wasm against native time. `make bench-web`.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gridsched, scratch, siteBytes, startSite } from "./harness.js";
import { plain } from "./scenarios.js";

const ROUNDS = 5;
const cleanups = [];
const t = { after: (cleanup) => cleanups.push(cleanup) };
const quantile = (values, q) =>
  values.toSorted((a, b) => a - b)[Math.floor(q * (values.length - 1))];

/** Milliseconds from a zoom to its painted frame, through the worker, in and out again. */
async function redraws({ page }) {
  const times = [];
  for (const way of Array.from({ length: 60 }, (_, step) => (step % 6 < 3 ? "in on" : "out of"))) {
    const time = await page.getByRole("button", { name: `Zoom ${way} time` }).evaluate(
      (button) =>
        new Promise((resolve) => {
          const observer = new PerformanceObserver((list) => {
            observer.disconnect();
            // Reading a pixel makes the canvas carry out its drawing.
            document.querySelector(".gantt canvas").getContext("2d").getImageData(0, 0, 1, 1);
            resolve(performance.now() - list.getEntries()[0].startTime);
          });
          observer.observe({ type: "measure" });
          requestAnimationFrame(() => setTimeout(() => button.click()));
        }),
    );
    times.push(time);
  }
  return `median ${quantile(times, 0.5).toFixed(1)} ms, 90% ${quantile(times, 0.9).toFixed(1)} ms`;
}

function nativeSeconds(file) {
  const [start, env] = [performance.now(), { ...process.env, RAYON_NUM_THREADS: "1" }];
  execFileSync("target/release/gridsched", ["run", file, "--json"], { env, stdio: "ignore" });
  return (performance.now() - start) / 1000;
}

/** From the page's own record of its last run, which includes loading the scenario. */
async function wasmSeconds(user) {
  await user.click("Run");
  await user.settled();
  return user.page.evaluate(() => performance.getEntriesByName("run").at(-1).duration / 1000);
}

const site = await startSite();
const user = await site.visit(t);
console.log(`The whole site: ${siteBytes()} bytes gzipped`);

console.log("Redrawing a million spans (budget 33 ms)");
for (const nodes of [16, 256, 1528]) {
  await user.write(plain({ tasks: 1_000_000, nodes }));
  console.log(`  ${nodes} lanes: ${await redraws(user)}`);
}

console.log(`Wasm against one native thread, best of ${ROUNDS} (budget 2)`);
const file = join(scratch(t), "scenario.toml");
for (const { name } of gridsched.kinds()) {
  let { text } = gridsched.presets().find((preset) => preset.name === name);
  // Enough runs that starting a process or a worker does not count.
  let runs = 1;
  do {
    runs *= 2;
    text = `runs = ${runs}\n${text.replace(/^runs = .*/m, "")}`;
    writeFileSync(file, text);
  } while (nativeSeconds(file) < 0.5);
  await user.write(text);
  let [native, wasm] = [Infinity, Infinity];
  for (let round = 0; round < ROUNDS; round++) {
    native = Math.min(native, nativeSeconds(file));
    wasm = Math.min(wasm, await wasmSeconds(user));
  }
  console.log(
    `  ${name}: ${wasm.toFixed(2)} s / ${native.toFixed(2)} s = ${(wasm / native).toFixed(2)}`,
  );
}

for (const cleanup of cleanups) await cleanup();
await site.stop();
