// Uses each stable export of the package at release 0.1.0, and prints one line of JSON.

import {
  ChunkScheduler,
  Scenario,
  kinds,
  presets,
  solveHedge,
  solveM,
  solveReplicas,
} from "gridsched-wasm";

const text = `version = 1
kind = "load-sharing"
policies = ["ss"]
platform = { lan = { latency = 0, bandwidth = "1Gb/s" }, clusters = [{ name = "a", nodes = 1 }] }
workload = { file = "times.csv", bytes_per_task = 0 }`;
const readFile = () => `seconds\n${"10\n".repeat(9)}30\n`;

function simulate() {
  const options = { name: "mine.toml", set: ["platform.clusters.0.nodes=2"] };
  const scenario = new Scenario(text, options, readFile);
  let progress = "";
  const report = scenario.run((done, total) => (progress = `${done}/${total}`));
  const trace = scenario.trace(0);
  const found = [
    scenario.kind,
    scenario.labels,
    progress,
    report.results[0].metrics.makespan_s.mean,
    JSON.parse(scenario.runJson()).version,
    trace.summary().end_s,
    trace.graph(),
    trace.span(0)?.start_s,
    trace.bars(Uint32Array.of(0), 0, 70, 100).length % 5,
    new TextDecoder().decode(scenario.writeTraces("csv")).slice(0, 14),
  ];
  trace.free();
  scenario.free();
  return found;
}

function schedule() {
  const options = { params: { chunk: 8 }, minChunk: 1, maxChunk: 4, leaseTimeout: 5 };
  const scheduler = new ChunkScheduler("css", 4, 2, options);
  const take = (/** @type {number} */ now, /** @type {number} */ worker) => {
    const reply = scheduler.request(now, worker);
    if (reply.status !== "run") throw new Error(reply.status);
    return reply.lease;
  };
  scheduler.join(0);
  scheduler.join(1, 2);
  const { id, first, size, worker } = take(1, 0);
  return [
    [first, size, worker],
    scheduler.request(2, 1).status,
    scheduler.renew(id, 9),
    scheduler.wakeAt,
    scheduler.expire(9).length,
    scheduler.complete(10, id),
    scheduler.fail(11, take(10, 1).id),
    scheduler.leave(11, 0),
    scheduler.complete(12, take(11, 1).id),
    scheduler.request(12, 1).status,
    scheduler.addTasks(3),
    scheduler.unfinished,
  ];
}

function solve() {
  const question = { samples: "times.csv", quantile: "95%", budget: "25%", max_copies: 1 };
  return [
    solveReplicas({ p: 0.5 }).replicas,
    solveM({ n: 10, p: 0.5, confidence: "99%" }).m,
    solveHedge(question, readFile).delay_s?.toFixed(3),
  ];
}

function refuse() {
  try {
    new Scenario("version = 2");
  } catch (error) {
    return /** @type {import("gridsched-wasm").Refusal} */ (error).diagnostic.place?.column;
  }
}

const catalogue = [
  presets().some(({ name, text }) => name === "deadline" && text.includes("version = 1")),
  kinds()[0].policies.some(({ name }) => name === "gss"),
];
console.log(JSON.stringify([simulate(), schedule(), solve(), refuse(), catalogue]));
