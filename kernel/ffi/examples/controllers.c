// The two controllers from C, each on a made-up clock.
//
//   cargo build --release -p gridsched-ffi
//   gcc -Ikernel/ffi/include kernel/ffi/examples/controllers.c target/release/libgridsched_ffi.a -o controllers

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

// One worker runs 1000 tasks of a second each.
static void dispatch_tasks(void) {
  double now = 0;
  uint64_t done = 0;

  GsDispatcher *dispatcher;
  check(gs_dispatcher_new(&(GsDispatcherConfig){0}, &dispatcher));
  check(gs_dispatcher_add_tasks(dispatcher, 1000));
  check(gs_dispatcher_join(dispatcher, now, &(GsMember){.id = 0}));
  for (;;) {
    GsMessage message;
    check(gs_dispatcher_request(dispatcher, now, 0));
    check(gs_dispatcher_poll(dispatcher, now, &message));
    if (message.kind != GS_RUN) break;
    now += message.lease.size;  // Run the lease's tasks here.
    GsReport report = {.lease = message.lease.id, .done = message.lease.size};
    GsRange counted;
    check(gs_dispatcher_report(dispatcher, now, &report, &counted));
    done += counted.size;
  }
  gs_dispatcher_free(dispatcher);

  printf("%" PRIu64 " tasks done at %g\n", done, now);
}

// Task 1 follows task 0, on one processor. They take 2 s and 3 s.
static void run_workflow(void) {
  double now = 0;

  GsWorkflow workflow = {
      .heuristic = {.name = "heft"},
      .tasks = 2, .work = (double[]){2, 3},
      .processors = 1, .speeds = (double[]){1},
      .edge_count = 1, .edges = &(GsEdge){.from = 0, .to = 1}, .bandwidth = 1e9,
  };
  GsCoordinator *coordinator;
  check(gs_coordinator_new(&workflow, NULL, &(GsCoordinatorConfig){0}, &coordinator));
  for (;;) {
    GsAction action;
    check(gs_coordinator_next_action(coordinator, &action));
    if (action.kind == GS_NO_ACTION) break;
    if (action.kind != GS_START) continue;
    now += action.estimate;  // Run the task `action.attempt.task` here.
    GsEvent event = {.kind = GS_FINISHED, .attempt = action.attempt};
    check(gs_coordinator_handle(coordinator, now, &event));
  }
  gs_coordinator_free(coordinator);

  printf("the workflow ends at %g\n", now);
}

int main(void) {
  dispatch_tasks();
  run_workflow();
}
