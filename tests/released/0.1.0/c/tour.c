// The chunk scheduler, the replica solvers and workflow planning from C.
//
//   cargo build --release -p gridsched-ffi
//   gcc -Ikernel/ffi/include kernel/ffi/examples/tour.c target/release/libgridsched_ffi.a -o tour

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "gridsched.h"

static void check(GsStatus status) {
  if (status != GS_OK) {
    fprintf(stderr, "error: %s\n", gs_status_text(status));
    exit(EXIT_FAILURE);
  }
}

// Sums the numbers below 1000 on three workers, with a made-up clock. The second dies on the way.
static void share_tasks(void) {
  enum { WORKERS = 3 };
  const double speeds[WORKERS] = {4, 2, 1};
  const GsSchedulerConfig config = {.tasks = 1000, .workers = WORKERS};
  size_t bytes = gs_scheduler_size(&config);
  void *memory = malloc(bytes);
  GsScheduler *scheduler;
  check(gs_scheduler_init(&config, memory, bytes, &scheduler));
  for (uint32_t id = 0; id < WORKERS; id++) check(gs_join(scheduler, &(GsWorker){.id = id}));

  GsLease held[WORKERS] = {{0}};
  double ends_at[WORKERS] = {0};
  uint64_t sum = 0;
  GsProgress progress = {.unfinished = config.tasks};
  for (double now = 0; progress.unfinished > 0; now += 0.25) {
    if (now == 50) check(gs_leave(scheduler, now, 1));
    for (uint32_t id = 0; id < WORKERS; id++) {
      GsLease *lease = &held[id];
      if (now < ends_at[id] || (id == 1 && now >= 50)) continue;
      if (lease->size > 0) {
        check(gs_complete(scheduler, now, lease->id));
        for (uint64_t task = 0; task < lease->size; task++) sum += lease->first + task;
      }
      check(gs_request(scheduler, now, id, lease));
      ends_at[id] = now + (double)lease->size / speeds[id];
    }
    check(gs_progress(scheduler, &progress));
  }
  printf("sum %" PRIu64 "\n", sum);
  free(memory);
}

static void count_replicas(void) {
  uint64_t replicas, m;
  double chance;
  check(gs_least_replicas(0.5, 0.99, &replicas));
  check(gs_least_m(10, 0.5, 0.99, &m));
  check(gs_at_least(10, m, 0.5, &chance));
  printf("%" PRIu64 " replicas; 10 of %" PRIu64 " with chance %.3f\n", replicas, m, chance);
}

// Task 0 sends 100 bytes to each of tasks 1 and 2.
static void plan_workflow(void) {
  const GsWorkflow workflow = {
      .heuristic = {.name = "heft"},
      .tasks = 3,
      .processors = 2,
      .work = (double[]){2, 8, 3},
      .speeds = (double[]){1, 2},
      .edges = (GsEdge[]){{0, 1, 100}, {0, 2, 100}},
      .edge_count = 2,
      .bandwidth = 100,
  };
  size_t bytes;
  check(gs_plan_size(&workflow, &bytes));
  void *memory = malloc(bytes);
  GsPlacement schedule[3];
  GsPlanOutcome outcome;
  check(gs_plan(&workflow, memory, bytes, schedule, &outcome));
  for (int task = 0; task < 3; task++) {
    GsPlacement at = schedule[task];
    printf("task %d on %" PRIu32 " from %g to %g\n", task, at.processor, at.start, at.end);
  }
  printf("makespan %g\n", outcome.makespan);
  free(memory);
}

int main(void) {
  share_tasks();
  count_replicas();
  plan_workflow();
}
