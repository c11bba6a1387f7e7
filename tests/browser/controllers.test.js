import assert from "node:assert/strict";

import { test } from "node:test";
import { ChunkScheduler, Coordinator, Dispatcher } from "../../www/pkg/node.js";

test("a stalled worker does not hold up the job, and each task counts once", () => {
  const dispatcher = new Dispatcher();
  dispatcher.addTasks(100);
  for (const worker of [0, 1]) dispatcher.join(0, worker);
  for (const worker of [0, 1]) dispatcher.request(0, worker);
  const counted = [];
  let [now, stalled] = [0, null];
  while (dispatcher.unfinished > 0) {
    const runs = dispatcher.poll(now).filter((message) => message.type === "run");
    stalled ??= runs.find((run) => run.worker === 0);
    const run = runs.find((run) => run.worker === 1);
    now = run ? now + run.size : dispatcher.wakeAt;
    if (!run) continue;
    const [first, end] = dispatcher.report(now, run.lease, { done: run.size });
    for (let task = first; task < end; task++) counted.push(task);
    dispatcher.request(now, 1);
  }
  assert.deepEqual(
    counted.sort((a, b) => a - b),
    [...Array(100).keys()],
  );
  assert.ok(now < 150, `${now}`);
  assert.equal(dispatcher.report(now, stalled.lease, { done: 1 }), null);
});

test("estimates put the longest task first, and unstarted tasks go back", () => {
  const dispatcher = new Dispatcher({ policy: "gss", atMostOnce: true });
  assert.deepEqual([...dispatcher.addEstimated([1, 5, 2])], [1, 2, 0]);
  dispatcher.join(0, 0, { ability: "clock" });
  dispatcher.request(0, 0);
  const [{ lease }] = dispatcher.poll(0);
  assert.deepEqual(dispatcher.report(5, lease, { done: 1, busy: 5 }), [0, 1]);
  dispatcher.request(5, 0);
  assert.deepEqual(
    dispatcher.poll(5).map(({ first, size }) => [first, size]),
    [[1, 2]],
  );
  assert.throws(() => dispatcher.join(5, 1, { ability: "fly" }), /fly/);
  assert.throws(() => new Dispatcher({ policy: "gs" }), /gss/);
});

test("a task that keeps failing is given up, and the loop hears of it", () => {
  const dispatcher = new Dispatcher({ maxAttempts: 2, equalWorkers: true, prefetch: false });
  dispatcher.addTasks(3);
  dispatcher.join(0, 0);
  const givenUp = [];
  for (let now = 0; dispatcher.unfinished > 0; now++) {
    dispatcher.request(now, 0);
    for (const { type, lease, first, size } of dispatcher.poll(now)) {
      if (type === "gave-up") givenUp.push([first, size]);
      else if (first + size > 2) dispatcher.fail(now + 1, lease);
      else dispatcher.report(now + 1, lease, { done: size });
    }
  }
  assert.deepEqual(givenUp, [[2, 1]]);
  assert.throws(() => new Dispatcher({ maxAttempts: 0 }), /max_attempts/);
});

test("the plain scheduler copies the lease of a stalled worker", () => {
  const scheduler = new ChunkScheduler("finish-time", 2, 2);
  for (const worker of [0, 1]) scheduler.join(worker);
  const [stalled, quick] = [0, 1].map((worker) => scheduler.request(0, worker).lease);
  scheduler.complete(1, quick.id);
  assert.equal(scheduler.request(1, 1).status, "wait");
  const copy = scheduler.requestCopy(4, 1);
  assert.deepEqual([copy.first, copy.worker], [stalled.first, 1]);
  assert.deepEqual(scheduler.copies(copy.id), [stalled]);
  assert.deepEqual([scheduler.complete(5, copy.id), scheduler.unfinished], [true, 0]);
});

/** Each task takes as long as estimated, and crashes the first time. */
function play(coordinator) {
  let now = 0;
  while (!coordinator.isOver) {
    const start = coordinator.poll(now).find((action) => action.type === "start");
    if (start) {
      coordinator.handle(now, { type: "started", attempt: start.attempt });
      now += start.estimate_s;
      const type = start.attempt.number === 0 ? "failed" : "finished";
      coordinator.handle(now, { type, attempt: start.attempt });
    } else if (!coordinator.isOver) now = coordinator.wakeAt;
  }
  return [now, coordinator.failure];
}

const CHAIN = {
  tasks: [{ work: 2 }, { id: "merge", work: 3, cores: 2 }],
  edges: [{ from: 0, to: 1 }],
  hosts: [{ cores: 2 }],
};

test("a coordinator recovers as it is told to", () => {
  assert.deepEqual(play(new Coordinator(CHAIN)), [10, undefined]);
  const retries = { policy: "fcfs", action: "retry", retryDelay: 4 };
  assert.deepEqual(play(new Coordinator(CHAIN, retries)), [18, undefined]);
  const [end, failure] = play(new Coordinator(CHAIN, { rules: [{ task: 1, action: "abort" }] }));
  assert.equal(end, 7);
  assert.match(failure, /task `merge` .* `abort`/);
});

test("a coordinator names what it refuses", () => {
  assert.throws(() => new Coordinator({ ...CHAIN, hosts: [{}] }), /`merge` needs 2 cores/);
  assert.throws(() => new Coordinator(CHAIN, { policy: "fcfz" }), /fcfs/);
  assert.throws(() => new Coordinator(CHAIN).handle(0, { type: "host-down", host: 1 }), /host/);
});

test("a coordinator grows, goes on from a state, and keeps going", () => {
  const coordinator = new Coordinator({ hosts: [{}] }, { keepGoing: true, maxAttempts: 2 });
  const old = coordinator.addTask({ work: 5 });
  const busy = coordinator.addTask({ id: "busy", work: 5, after: [old] });
  assert.equal(coordinator.restore(9, old, { state: "finished" }), null);
  const attempt = coordinator.restore(9, busy, { state: "running", host: 0, failures: 1 });
  assert.deepEqual(attempt, { execution: 0, task: busy, number: 1 });
  assert.throws(() => coordinator.addTask({ work: 1, resources: { gpu: 1 } }), /gpu/);
  const host = coordinator.addHost({ cores: 4, resources: { gpu: 1 } });
  const train = coordinator.addTask({ work: 5, cores: 2, resources: { gpu: 1 } });
  const last = coordinator.addTask({ work: 1 });
  coordinator.addEdge({ from: busy, to: last });
  const [start] = coordinator.poll(9);
  assert.deepEqual([start.attempt.task, start.host], [train, host]);

  coordinator.retireHost(host);
  assert.ok(coordinator.needsHost(host));
  const never = { type: "finished", attempt: { ...attempt, task: last } };
  assert.throws(() => coordinator.handle(10, never), /never started/);
  coordinator.handle(10, { type: "failed", attempt });
  assert.deepEqual(
    coordinator.poll(10).map((action) => [action.type, action.task]),
    [busy, last].map((task) => ["gave-up", task]),
  );
  coordinator.handle(14, { type: "finished", attempt: start.attempt });
  assert.ok(coordinator.isOver && !coordinator.needsHost(host));
  assert.equal(coordinator.task(last).state, "given-up");
  assert.match(coordinator.failure, /`busy` used up its 2 attempts/);
});
