// The programs of docs/javascript.md. It prints what they find, as JSON.

import {
  ChunkScheduler,
  Coordinator,
  Dispatcher,
  Scenario,
  kinds,
  presets,
  solveHedge,
  solveM,
  solveReplicas,
} from "gridsched-wasm";

const scenario = new Scenario(presets()[0].text, { set: ["policies=finish-time", "runs=2"] });
const report = scenario.run();
const trace = scenario.trace(0);
const simulated = [
  typeof report.summary?.[0],
  typeof report.results[0].metrics.ratio.mean,
  JSON.parse(scenario.runJson()).kind,
  ...[scenario.writeTraces, trace.span, trace.bars].map((method) => typeof method),
  "summary" in trace && "graph" in trace,
];
trace.free();
scenario.free();

let clock = 0;
const now = () => (clock += 0.001);
const dispatcher = new Dispatcher({ policy: "finish-time" });
dispatcher.addTasks(1000);
dispatcher.join(now(), 0);
let dispatched = 0;
while (dispatcher.unfinished > 0) {
  dispatcher.request(now(), 0);
  for (const message of dispatcher.poll(now())) {
    if (message.type !== "run") continue;
    const { lease, first, size } = message;
    if (first >= 0) dispatched += size;
    dispatcher.report(now(), lease, { done: size });
  }
}

const coordinator = new Coordinator(
  {
    tasks: [
      { id: "align", work: 600, cores: 8 },
      { id: "call", work: 120, memory: "30GB" },
    ],
    edges: [{ from: 0, to: 1, bytes: "4GB" }],
    hosts: [{ cores: 16, memory: "64GB" }],
  },
  { policy: "critical-path", action: "retry", maxAttempts: 3 },
);
let starts = 0;
while (!coordinator.isOver) {
  const actions = coordinator.poll(now());
  if (!actions.length) clock = Math.max(clock, coordinator.wakeAt ?? clock);
  for (const action of actions) {
    if (action.type !== "start") continue;
    coordinator.handle(now(), { type: "started", attempt: action.attempt });
    coordinator.handle(now(), { type: starts++ ? "finished" : "failed", attempt: action.attempt });
  }
}
coordinator.stop();

let diagnostic = {};
try {
  new Scenario("version = 1\nkind = 'none'");
} catch (error) {
  diagnostic = /** @type {any} */ (error).diagnostic;
}

const found = {
  simulated,
  exports: [ChunkScheduler, kinds, solveHedge, solveReplicas].map((it) => typeof it),
  m: solveM({ n: 10, p: 0.5, confidence: "99%" }).m,
  dispatched,
  starts,
  hasFailed: Boolean(coordinator.failure),
  diagnostic: ["message", "help", "place"].filter((key) => key in diagnostic),
};
console.log(JSON.stringify(found));
