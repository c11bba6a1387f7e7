import assert from "node:assert/strict";

import { test } from "node:test";
import { ChunkScheduler } from "../../www/pkg/node.js";

test("guided chunks are the remainder over the workers, rounded up", () => {
  const scheduler = new ChunkScheduler("gss", 100, 4);
  for (const worker of [0, 1, 2, 3]) scheduler.join(worker);
  const sizes = [0, 1, 2, 3].map((worker) => scheduler.request(0, worker).lease.size);
  assert.deepEqual(sizes, [25, 19, 14, 11]);
});

test("an expired lease goes out again, and its late report is refused", () => {
  const scheduler = new ChunkScheduler("css", 8, 2, { params: { chunk: 8 }, leaseTimeout: 5 });
  scheduler.join(0);
  scheduler.join(1);
  const { lease } = scheduler.request(1, 0);
  assert.deepEqual([scheduler.request(2, 1), scheduler.wakeAt], [{ status: "wait" }, 6]);
  assert.deepEqual(scheduler.expire(6), [lease]);
  const again = scheduler.request(6, 1).lease;
  assert.deepEqual([again.first, again.size], [0, 8]);
  assert.equal(scheduler.complete(7, lease.id), false);
  assert.equal(scheduler.complete(8, again.id), true);
  assert.deepEqual([scheduler.request(8, 0), scheduler.unfinished], [{ status: "done" }, 0]);
});

test("bad arguments throw errors that name them", () => {
  assert.throws(() => new ChunkScheduler("gs", 1, 1), /no policy is called gs[^]*gss/);
  assert.throws(() => new ChunkScheduler("ss", -1, 1), /tasks must be a whole number/);
  assert.throws(() => new ChunkScheduler("css", 1, 1, { params: { size: 2 } }), /parameter size/);
  assert.throws(() => new ChunkScheduler("ss", 1, 1, { minchunk: 2 }), /minchunk/);
  assert.throws(() => new ChunkScheduler("ss", 1, 1).request(0, 0), /has not joined/);
});
