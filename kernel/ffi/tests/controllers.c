// Both controllers, driven on a clock of the test's own.

#include <assert.h>
#include <math.h>
#include <string.h>

#include "gridsched.h"

#define OK(call) assert((call) == GS_OK)

// Worker 0 never answers. Worker 1 takes a second for each task.
static void a_stalled_worker_does_not_hold_up_the_job(void) {
  GsDispatcher *d;
  GsMessage message;
  GsProgress progress;
  GsRange counted;
  int times_counted[100] = {0};
  double now = 0;
  uint64_t stalled = 0;
  OK(gs_dispatcher_new(&(GsDispatcherConfig){0}, &d));
  OK(gs_dispatcher_add_tasks(d, 100));
  for (uint32_t id = 0; id < 2; id++) OK(gs_dispatcher_join(d, now, &(GsMember){.id = id}));
  for (uint32_t id = 0; id < 2; id++) OK(gs_dispatcher_request(d, now, id));
  do {
    OK(gs_dispatcher_poll(d, now, &message));
    if (message.kind == GS_RUN && message.lease.worker == 0) stalled = message.lease.id;
    if (message.kind == GS_RUN && message.lease.worker == 1) {
      now += message.lease.size;
      OK(gs_dispatcher_report(d, now, &(GsReport){message.lease.id, message.lease.size}, &counted));
      for (uint64_t i = 0; i < counted.size; i++) times_counted[counted.first + i]++;
      OK(gs_dispatcher_request(d, now, 1));
    }
    OK(gs_dispatcher_progress(d, &progress));
    if (message.kind == GS_NO_MESSAGE) now = progress.wake_at;
  } while (progress.unfinished > 0);
  for (int task = 0; task < 100; task++) assert(times_counted[task] == 1);
  assert(now < 150);
  assert(gs_dispatcher_report(d, now, &(GsReport){stalled, 1}, &counted) == GS_STALE_LEASE);
  gs_dispatcher_free(d);
}

static void a_task_that_keeps_failing_is_given_up(void) {
  GsDispatcher *d;
  GsMessage message;
  GsParam params[] = {{"max_attempts", 0}, {"chunk", 1}, {"equal_workers", 1}};
  GsDispatcherConfig config = {.policy = {"css", params, 3}};
  assert(gs_dispatcher_new(&config, &d) == GS_OUT_OF_RANGE);
  params[0].value = 2;
  OK(gs_dispatcher_new(&config, &d));
  OK(gs_dispatcher_add_tasks(d, 1));
  for (int attempt = 0; attempt < 3; attempt++) {
    OK(gs_dispatcher_join(d, attempt, &(GsMember){0}));
    OK(gs_dispatcher_request(d, attempt, 0));
    OK(gs_dispatcher_poll(d, attempt, &message));
    assert(message.kind == GS_RUN);
    OK(attempt == 0 ? gs_dispatcher_retire(d, attempt, 0) : gs_dispatcher_leave(d, attempt, 0));
  }
  OK(gs_dispatcher_poll(d, 3, &message));
  assert(message.kind == GS_GAVE_UP && message.lease.first == 0 && message.lease.size == 1);
  gs_dispatcher_free(d);
}

static void the_rest_of_a_lease_goes_back(void) {
  GsDispatcher *d;
  GsMessage message;
  GsRange counted;
  uint64_t tasks[3];
  GsDispatcherConfig config = {.policy = {"gsss"}, .at_most_once = true};
  assert(gs_dispatcher_new(&config, &d) == GS_UNKNOWN_NAME);
  config.policy.name = "gss";
  OK(gs_dispatcher_new(&config, &d));
  OK(gs_dispatcher_add_estimated(d, (double[]){1, 5, 2}, 3, tasks));
  assert(tasks[0] == 1 && tasks[1] == 2 && tasks[2] == 0);
  assert(gs_dispatcher_join(d, 0, &(GsMember){.ability = 9}) == GS_OUT_OF_RANGE);
  OK(gs_dispatcher_join(d, 0, &(GsMember){.ability = GS_CAN_WATCH_CLOCK}));
  OK(gs_dispatcher_request(d, 0, 0));
  OK(gs_dispatcher_poll(d, 0, &message));
  assert(message.kind == GS_RUN && message.lease.size == 3);
  OK(gs_dispatcher_renew(d, message.lease.id, 9));
  OK(gs_dispatcher_report(d, 5, &(GsReport){message.lease.id, .done = 1, .busy = 5}, &counted));
  assert(counted.first == 0 && counted.size == 1);
  OK(gs_dispatcher_request(d, 5, 0));
  OK(gs_dispatcher_poll(d, 5, &message));
  assert(message.lease.first == 1 && message.lease.size == 2);
  OK(gs_dispatcher_fail(d, 6, message.lease.id));
  OK(gs_dispatcher_leave(d, 6, 0));
  assert(gs_dispatcher_request(d, 6, 0) == GS_UNKNOWN_WORKER);
  assert(gs_dispatcher_poll(NULL, 6, &message) == GS_BAD_POINTER);
  gs_dispatcher_free(d);
  gs_dispatcher_free(NULL);
}

// Runs a chain of 2 s and 3 s on one processor, where each task crashes the first time.
static double run_chain(const char *policy, GsCoordinatorConfig config, char *failure) {
  GsWorkflow workflow = {{policy}, 2, 1, (double[]){2, 3}, (double[]){1}, &(GsEdge){0, 1}, 1, 0, INFINITY};
  GsCoordinator *c;
  GsAction action;
  GsWorkflowProgress progress;
  double now = 0;
  OK(gs_coordinator_new(&workflow, NULL, &config, &c));
  assert(gs_coordinator_handle(c, 0, &(GsEvent){.kind = 99}) == GS_OUT_OF_RANGE);
  for (;;) {
    OK(gs_coordinator_next_action(c, &action));
    OK(gs_coordinator_progress(c, &progress));
    if (progress.is_over) break;
    if (action.kind == GS_START) {
      OK(gs_coordinator_handle(c, now, &(GsEvent){GS_STARTED, action.attempt}));
      now += action.estimate;
      GsEventType end = action.attempt.number == 0 ? GS_FAILED : GS_FINISHED;
      OK(gs_coordinator_handle(c, now, &(GsEvent){end, action.attempt}));
    } else if (action.kind == GS_NO_ACTION) {
      OK(gs_coordinator_handle(c, now = progress.wake_at, &(GsEvent){GS_WAKE}));
    }
  }
  OK(gs_coordinator_failure(c, failure, 30));
  assert(progress.is_complete == (failure[0] == 0));
  OK(gs_coordinator_stop(c));
  gs_coordinator_free(c);
  return now;
}

static GsAction next_action(GsCoordinator *c, GsActionType kind) {
  GsAction action;
  OK(gs_coordinator_next_action(c, &action));
  assert(action.kind == kind);
  return action;
}

static void a_workflow_grows_and_keeps_going(void) {
  GsParam options[] = {{"keep_going", 1}, {"estimates", 0}};
  GsWorkflow workflow = {{"critical-path", options, 2}, 0, 1, NULL, (double[]){1}, .bandwidth = 1};
  GsCoordinator *c;
  GsWorkflowProgress progress;
  uint32_t old, busy, wide, last, host, edge;
  bool is_needed;
  OK(gs_coordinator_new(&workflow, NULL, &(GsCoordinatorConfig){.max_attempts = 2}, &c));
  OK(gs_coordinator_add_task(c, &(GsNewTask){5}, &old));
  OK(gs_coordinator_add_task(c, &(GsNewTask){5, &old, 1}, &busy));
  OK(gs_coordinator_restore(c, 9, old, &(GsHistory){GS_WAS_FINISHED, 1, .host = GS_EVERY_HOST}));
  OK(gs_coordinator_restore(c, 9, busy, &(GsHistory){GS_WAS_RUNNING, 2, 1, .since = 8}));
  assert(gs_coordinator_add_task(c, &(GsNewTask){5, .cores = 4}, &wide) == GS_FITS_NOWHERE);
  OK(gs_coordinator_add_host(c, &(GsNewHost){.cores = 4}, &host));
  OK(gs_coordinator_add_task(c, &(GsNewTask){5, .cores = 4}, &wide));
  OK(gs_coordinator_add_task(c, &(GsNewTask){5}, &last));
  OK(gs_coordinator_add_edge(c, &(GsEdge){busy, last}, &edge));
  assert(gs_coordinator_add_edge(c, &(GsEdge){wide, busy}, &edge) == GS_ALREADY_STARTED);
  GsAction start = next_action(c, GS_START);
  assert(start.attempt.task == wide && start.host == host && edge == 1);

  OK(gs_coordinator_retire_host(c, host));
  OK(gs_coordinator_needs_host(c, host, &is_needed));
  assert(is_needed);
  assert(gs_coordinator_handle(c, 10, &(GsEvent){GS_FINISHED, {0, last, 0}}) == GS_NEVER_BEGAN);
  OK(gs_coordinator_handle(c, 10, &(GsEvent){GS_FAILED, {0, busy, 1}}));
  OK(gs_coordinator_handle(c, 10, &(GsEvent){GS_WAKE}));
  assert(next_action(c, GS_TASK_GIVEN_UP).attempt.task == busy);
  assert(next_action(c, GS_TASK_GIVEN_UP).attempt.task == last);
  OK(gs_coordinator_handle(c, 14, &(GsEvent){GS_FINISHED, start.attempt}));
  OK(gs_coordinator_progress(c, &progress));
  assert(progress.is_over && !progress.is_complete);
  gs_coordinator_free(c);
}

// Three tasks of 10 s on a host with 4 cores and 8 units of memory.
static void needs_keep_tasks_apart(void) {
  GsWorkflow workflow = {{"heft"}, 3, 4, (double[]){10, 10, 10}, (double[]){1, 1, 1, 1}, .bandwidth = 1};
  GsNeeds needs = {(uint32_t[4]){0}, (uint32_t[]){4, 1, 1}, 1, (double[]){0, 5, 5}, (double[]){8}};
  GsPlacement schedule[3];
  GsPlanOutcome outcome;
  OK(gs_plan_with_needs(&workflow, &needs, schedule, &outcome));
  assert(outcome.makespan == 30);
  needs.capacities = (double[]){4};
  assert(gs_plan_with_needs(&workflow, &needs, schedule, &outcome) == GS_FITS_NOWHERE);
}

int main(void) {
  char failure[30];
  needs_keep_tasks_apart();
  a_workflow_grows_and_keeps_going();
  a_stalled_worker_does_not_hold_up_the_job();
  a_task_that_keeps_failing_is_given_up();
  the_rest_of_a_lease_goes_back();

  assert(run_chain("heft", (GsCoordinatorConfig){0}, failure) == 10 && !failure[0]);
  GsCoordinatorConfig retries = {.remedy = GS_RETRY, .retry_delay = 4};
  assert(run_chain("fcfs", retries, failure) == 18 && !failure[0]);
  GsCoordinatorConfig aborts = {.rules = &(GsRule){1, GS_ERROR_CRASH, GS_ABORT}, .rule_count = 1};
  assert(run_chain("critical-path", aborts, failure) == 7);
  assert(strcmp(failure, "task `1` met an error of the ") == 0);
}
