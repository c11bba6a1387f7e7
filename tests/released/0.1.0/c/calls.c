// Every call that the tour leaves out, and every status.

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gridsched.h"

static void making_a_scheduler(void) {
  GsSchedulerConfig config = {.policy = {"gss"}, .tasks = 1000, .workers = 4};
  size_t bytes = gs_scheduler_size(&config);
  char *memory = calloc(bytes + 1, 1), *copy = malloc(bytes + 1);
  GsScheduler *s;
  GsLease lease;
  assert(gs_scheduler_size(NULL) == 0);
  assert(gs_scheduler_init(&config, NULL, bytes, &s) == GS_BAD_POINTER);
  assert(gs_scheduler_init(&config, memory, bytes - 1, &s) == GS_TOO_SMALL);
  assert(gs_scheduler_init(&config, memory + 1, bytes, &s) == GS_OK);
  for (uint32_t id = 0; id < 4; id++) assert(gs_join(s, &(GsWorker){.id = id}) == GS_OK);

  // None of these may disturb the scheduler that is in the memory.
  config.policy = (GsChoice){"gsss"};
  assert(gs_scheduler_init(&config, memory + 1, bytes, &s) == GS_UNKNOWN_NAME);
  config.policy = (GsChoice){"css", &(GsParam){"chunks", 4}, 1};
  assert(gs_scheduler_init(&config, memory + 1, bytes, &s) == GS_UNKNOWN_PARAM);
  config.policy = (GsChoice){"css", &(GsParam){"chunk", 0}, 1};
  assert(gs_scheduler_init(&config, memory + 1, bytes, &s) == GS_OUT_OF_RANGE);
  config.policy = (GsChoice){"css"};
  config.lease_timeout = -1;
  assert(gs_scheduler_init(&config, memory + 1, bytes, &s) == GS_OUT_OF_RANGE);
  assert(gs_request(s, 0, 0, NULL) == GS_BAD_POINTER);
  assert(gs_request(NULL, 0, 0, &lease) == GS_BAD_POINTER);
  assert(gs_request(s, NAN, 0, &lease) == GS_OUT_OF_RANGE);
  assert(gs_request(s, 0, 4, &lease) == GS_UNKNOWN_WORKER);
  assert(gs_join(s, &(GsWorker){.id = 0}) == GS_ALREADY_JOINED);
  assert(gs_join(s, &(GsWorker){.id = 4}) == GS_TOO_SMALL);
  memcpy(copy, memory, bytes + 1);
  assert(gs_request((GsScheduler *)(copy + ((char *)s - memory)), 0, 0, &lease) == GS_BAD_POINTER);

  const uint64_t guided[] = {250, 188, 141, 106};
  for (uint32_t id = 0; id < 4; id++)
    assert(gs_request(s, 0, id, &lease) == GS_OK && lease.size == guided[id] && lease.worker == id);
  free(memory);
  free(copy);
}

static void leases(void) {
  static char memory[4096];
  const GsSchedulerConfig config = {.tasks = 2, .workers = 2, .lease_timeout = 100};
  GsScheduler *s;
  GsLease quick, stuck, copy, others[2];
  GsProgress progress;
  assert(gs_scheduler_init(&config, memory, sizeof memory, &s) == GS_OK);
  for (uint32_t id = 0; id < 2; id++) assert(gs_join(s, &(GsWorker){.id = id}) == GS_OK);
  assert(gs_request(s, 0, 0, &quick) == GS_OK && gs_request(s, 0, 1, &stuck) == GS_OK);
  assert(gs_complete_timed(s, 1, quick.id, 0.9) == GS_OK);
  assert(gs_request(s, 1, 0, &quick) == GS_OK && quick.size == 0);
  assert(gs_request_copy(s, 50, 0, &copy) == GS_OK && copy.first == stuck.first && copy.size == 1);
  assert(gs_copies(s, copy.id, others, 2) == GS_OK);
  assert(others[0].id == stuck.id && others[1].size == 0);
  assert(gs_complete(s, 51, copy.id) == GS_OK && gs_complete(s, 52, stuck.id) == GS_STALE_LEASE);

  assert(gs_add_tasks(s, 1) == GS_OK && gs_request(s, 60, 0, &quick) == GS_OK && quick.first == 2);
  assert(gs_fail(s, 60, quick.id) == GS_OK && gs_request(s, 60, 0, &quick) == GS_OK);
  assert(gs_renew(s, quick.id, 60.5) == GS_OK);
  assert(gs_progress(s, &progress) == GS_OK && progress.wake_at == 60.5 && progress.waiting == 0);
  assert(gs_expire(s, 60.25, &stuck) == GS_OK && stuck.size == 0);
  assert(gs_expire(s, 60.5, &stuck) == GS_OK && stuck.id == quick.id);
  assert(gs_progress(s, &progress) == GS_OK && isinf(progress.wake_at) && progress.waiting == 1);
}

static void replicas(void) {
  uint64_t m;
  GsHedge hedge;
  size_t bytes = gs_replica_size(10);
  void *memory = malloc(bytes);
  assert(gs_least_replicas(0, 0.99, &m) == GS_UNREACHABLE);
  assert(gs_least_m(1, 1.5, 0.99, &m) == GS_OUT_OF_RANGE);
  // Two of 0.9 and 0.9 finish with chance 0.81; with 0.5 as well, 0.9.
  const double chances[] = {0.2, 0.9, 0.5, 0.9};
  assert(gs_least_m_unequal(2, chances, 4, 0.85, memory, bytes, &m) == GS_OK && m == 3);
  assert(gs_least_m_unequal(5, chances, 4, 0.85, memory, bytes, &m) == GS_UNREACHABLE);
  assert(gs_least_m_unequal(2, chances, 4, 0.85, memory, 8, &m) == GS_TOO_SMALL);
  // A copy that starts within 1 s leaves 1 run in 100 slow, and cancelling it saves work.
  const double times[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 100};
  assert(gs_best_hedge(times, 10, 0.95, 0.1, 1, memory, bytes, &hedge) == GS_OK);
  assert(hedge.late_copies == 1 && hedge.quantile <= 2 && hedge.extra_work < 0);
  free(memory);
}

static void workflows(void) {
  static char memory[4096];
  GsPlacement schedule[2];
  GsPlanOutcome outcome;
  GsWorkflow workflow = {
      .heuristic = {"best"},
      .tasks = 2,
      .processors = 2,
      .work = (double[]){1, 9, 9, 2},
      .edges = (GsEdge[]){{0, 1, 10}, {1, 0, 10}},
      .edge_count = 1,
      .latency = 0.5,
      .bandwidth = 10,
  };
  assert(gs_plan(&workflow, memory, sizeof memory, schedule, &outcome) == GS_OK);
  assert(outcome.makespan == 4.5 && schedule[1].processor == 1 && schedule[1].start == 2.5);
  assert(gs_plan(&workflow, memory, 32, schedule, &outcome) == GS_TOO_SMALL);
  workflow.edge_count = 2;
  assert(gs_plan(&workflow, memory, sizeof memory, schedule, &outcome) == GS_CYCLE);
  assert(strstr(gs_status_text(GS_CYCLE), "cycle"));
}

int main(void) {
  making_a_scheduler();
  leases();
  replicas();
  workflows();
}
