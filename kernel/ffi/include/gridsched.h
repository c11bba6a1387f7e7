// The gridsched kernel for C. Generated from kernel/ffi/src; do not edit.
//
// The library reads no clock and keeps no global state. Times are seconds. Only the dispatcher,
// the coordinator and gs_plan_with_needs allocate; free each controller once, and use it no more.
// A function that returns a status other than GS_OK has changed no scheduler and no result.
// Every pointer must be valid for the count that goes with it, and no two may overlap. NULL is
// refused, except for an array of no items and where a comment allows it. Names end in NUL.
// Calls on one scheduler or controller must not overlap: guard it with a lock.

#ifndef GRIDSCHED_H
#define GRIDSCHED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// As the host of an output: every host can read it.
#define GS_EVERY_HOST 4294967295

// In a rule, any task.
#define GS_ANY_TASK 4294967295

// The most parameters that one call may set.
#define GS_MAX_PARAMS 16

// The most hosts in `GsNeeds`. The table of routes grows with the square of this.
#define GS_MAX_HOSTS 4096

// Runs a workflow: starts its tasks, moves their data, and recovers from errors. Take actions
// until there are none, wait for an event or for `wake_at`, report it, and repeat. Times count
// from 0.
typedef struct GsCoordinator GsCoordinator;

// Gets independent tasks done by workers that may be slow, stall, die or join late. Tell it what
// happens, then call `gs_dispatcher_poll` until it has no message, and again at `wake_at`.
typedef struct GsDispatcher GsDispatcher;

// A scheduler. It lives in the memory that was given to `gs_scheduler_init`, which must not move.
typedef struct GsScheduler GsScheduler;

// `GS_OK`, or why a call was refused. Later releases may add codes.
typedef int32_t GsStatus;

// A task to add. A field that is left at 0 has its default.
typedef struct GsNewTask {
  // Its estimated seconds at speed 1.
  double work;
  // Its parents, which send no data; `gs_coordinator_add_edge` adds those that do. These edges
  // get the next numbers.
  const uint32_t *parents;
  // How many there are.
  size_t parent_count;
  // The cores that it holds; by default 1.
  uint32_t cores;
  // What it holds of each other kind of resource.
  const double *amounts;
  // The length of `amounts`. The task needs none of any later kind.
  size_t kinds;
  // The earliest time at which it may start.
  double release;
  // Its user, for "max_jobs_per_user"; by default none.
  uint32_t user;
} GsNewTask;

// Data that one task needs from another.
typedef struct GsEdge {
  // The parent task.
  uint32_t from;
  // The child task.
  uint32_t to;
  // How much the parent sends.
  double bytes;
} GsEdge;

// A host to add. A field that is left at 0 has its default.
typedef struct GsNewHost {
  // Its processors, which get the next numbers; by default 1.
  uint32_t cores;
  // The speed of each; by default 1.
  double speed;
  // What it has of each other kind of resource. It may bring kinds that earlier hosts lack.
  const double *capacities;
  // The length of `capacities`. The host has none of any later kind.
  size_t kinds;
  // The seconds that any transfer takes to or from an earlier host.
  double latency;
  // The bytes per second of such a transfer; by default infinite.
  double bandwidth;
} GsNewHost;

// Where an earlier coordinator left a task.
typedef uint32_t GsStanding;

// What became of a task under an earlier coordinator.
typedef struct GsHistory {
  // Where it stands.
  GsStanding standing;
  // How many attempts were made, including one that is running or has succeeded.
  uint32_t attempts;
  // How many of those failed.
  uint32_t failures;
  // A host, or `GS_EVERY_HOST`.
  uint32_t host;
  // A time on this coordinator's clock.
  double since;
  // The fraction that its checkpoint holds.
  double saved;
} GsHistory;

// The value of one parameter.
typedef struct GsParam {
  // Its name, as in the manual.
  const char *name;
  // Its value.
  double value;
} GsParam;

// A policy or a heuristic.
typedef struct GsChoice {
  // Its name, such as "finish-time" or "heft".
  const char *name;
  // The parameters that differ from their defaults.
  const struct GsParam *params;
  // How many there are.
  size_t param_count;
} GsChoice;

// How to make a scheduler. A field that is left at 0 has its default.
typedef struct GsSchedulerConfig {
  // The policy; with a NULL name, "finish-time". Its parameters may also set any option of the
  // scheduler by name, such as `equal_workers` or `at_most_once`. A switch is 0 or 1.
  struct GsChoice policy;
  // The tasks to start with, numbered from 0.
  uint64_t tasks;
  // Worker ids are below this.
  uint32_t workers;
  // Room for running leases and for failed ones; by default two for each worker.
  uint32_t leases;
  // The least chunk; by default 1.
  uint64_t min_chunk;
  // The greatest chunk; by default there is none.
  uint64_t max_chunk;
  // Seconds after which any lease expires; by default never.
  double lease_timeout;
} GsSchedulerConfig;

// A worker that joins. A field other than the id that is left at 0 has its default.
typedef struct GsWorker {
  // Its id.
  uint32_t id;
  // How many tasks it runs at once; by default 1.
  uint32_t slots;
  // Tasks per second, for the policies that read it; by default 1.
  double believed_speed;
  // Whether it asks again as soon as it has started every task that it holds.
  bool asks_early;
} GsWorker;

// Consecutive tasks that one worker holds.
typedef struct GsLease {
  // What to quote in the report.
  uint64_t id;
  // The first task.
  uint64_t first;
  // How many tasks; 0 means that there is no lease.
  uint64_t size;
  // Who holds it.
  uint32_t worker;
} GsLease;

// How far the work has come.
typedef struct GsProgress {
  // Tasks that are not handed out.
  uint64_t waiting;
  // Tasks that are waiting or running; the work is done at 0.
  uint64_t unfinished;
  // When to call `gs_expire` or `gs_dispatcher_poll` next, or infinity.
  double wake_at;
} GsProgress;

// A workflow, the processors for it, and the heuristic to plan it with.
typedef struct GsWorkflow {
  // The heuristic.
  struct GsChoice heuristic;
  // How many tasks there are.
  uint32_t tasks;
  // How many processors there are.
  uint32_t processors;
  // Task `t` takes `work[t] / speeds[p]` seconds on processor `p`. If `speeds` is NULL, this is
  // a table of seconds instead: `work[t * processors + p]`.
  const double *work;
  // Each processor's work per second, or NULL.
  const double *speeds;
  // The edges.
  const struct GsEdge *edges;
  // How many there are.
  size_t edge_count;
  // Seconds for any transfer between processors to start.
  double latency;
  // Its bytes per second.
  double bandwidth;
} GsWorkflow;

// What tasks hold on one host from their start to their end, and what hosts have.
typedef struct GsNeeds {
  // The host of each processor, in rising order from 0. A host's processors are its cores.
  const uint32_t *host_of;
  // The cores that each task needs; NULL for one each.
  const uint32_t *cores;
  // How many other kinds of resource there are, such as memory and GPUs.
  uint32_t kinds;
  // Task `t` needs `amounts[t * kinds + k]` of kind `k`.
  const double *amounts;
  // Host `h` has `capacities[h * kinds + k]` of kind `k`, which may be infinite.
  const double *capacities;
} GsNeeds;

// What happens to a task in error.
typedef uint32_t GsRemedy;

// Which planned tasks `GS_RESCHEDULE` may move.
typedef uint32_t GsScope;

// The kinds of error that rules tell apart.
typedef uint32_t GsErrorClass;

// An exception to the usual remedy.
typedef struct GsRule {
  // The task that it applies to, or `GS_ANY_TASK`.
  uint32_t task;
  // The class of error that it applies to; `GS_NO_ERROR` for any.
  GsErrorClass error;
  // What happens.
  GsRemedy remedy;
  // The work of a stand-in.
  double work;
} GsRule;

// What is done about errors. A field that is left at 0 has its default. Any option of the manual,
// such as "keep_going", "vote" or "max_jobs_per_user", can also be set by name among the parameters
// of the workflow's heuristic.
typedef struct GsCoordinatorConfig {
  // The usual remedy.
  GsRemedy remedy;
  // Which tasks may move.
  GsScope scope;
  // Exceptions, of which the first that fits applies.
  const struct GsRule *rules;
  // How many there are.
  size_t rule_count;
  // A task fails for good once it has failed this often; by default 10.
  uint32_t max_attempts;
  // How many copies of each task run; by default 1.
  uint32_t copies;
  // How many copies must give the same digest; by default 1.
  uint32_t quorum;
  // How many executions of the whole workflow race; by default 1.
  uint32_t redundancy;
  // The most attempts at once; by default there is no limit.
  uint32_t max_jobs;
  // Seconds before a retry.
  double retry_delay;
  // Errors are handled at multiples of this many seconds; by default at once.
  double poll_period;
  // An unresponsive attempt fails after this many times its estimate; by default 3.
  double timeout_factor;
  // If a finished task's output is lost, give up instead of running the task again.
  bool never_rewind;
  // Whether to ration the replanning of a large workflow, which keeps recovery linear in its
  // size.
  bool limit_replanning;
  // Whether all hosts share a file system, so that no data is sent or lost with a host.
  bool shared_storage;
} GsCoordinatorConfig;

// What has happened.
typedef uint32_t GsEventType;

// One try at running a task.
typedef struct GsAttempt {
  // Which copy of the whole workflow it belongs to: 0, unless there is redundancy.
  uint32_t execution;
  // The task.
  uint32_t task;
  // How many attempts at the task came before it.
  uint32_t number;
} GsAttempt;

// The data of one edge, on its way to one host.
typedef struct GsTransfer {
  // Which copy of the whole workflow it belongs to.
  uint32_t execution;
  // The position of the edge in the workflow's list.
  uint32_t edge;
  // The host that it goes to.
  uint32_t to;
} GsTransfer;

// An event. Only the fields that its kind names are read.
typedef struct GsEvent {
  // What has happened.
  GsEventType kind;
  // As an action gave it.
  struct GsAttempt attempt;
  // As an action gave it.
  struct GsTransfer transfer;
  // A class of error.
  GsErrorClass error;
  // A host or a processor.
  uint32_t place;
  // A fraction or a time.
  double value;
  // A hash of the result.
  uint64_t digest;
} GsEvent;

// What to do. Ignore a kind that you do not know.
typedef uint32_t GsActionType;

// An action. The fields that its kind does not name are 0.
typedef struct GsAction {
  // What to do.
  GsActionType kind;
  // To quote in events.
  struct GsAttempt attempt;
  // To quote in events.
  struct GsTransfer transfer;
  // A class of error.
  GsErrorClass error;
  // A host.
  uint32_t host;
  // A processor. Where tasks share hosts, this is the host's first, and any free ones may be
  // used.
  uint32_t processor;
  // The estimated seconds of the whole task.
  double estimate;
  // A fraction of the task.
  double resume_from;
  // Whether to run the stand-in.
  bool is_substitute;
} GsAction;

// How far a workflow has come.
typedef struct GsWorkflowProgress {
  // Whether nothing is left to run, unless tasks are added.
  bool is_over;
  // Whether every task has a result, or was skipped.
  bool is_complete;
  // When to report `GS_WAKE` if nothing happens before, or infinity.
  double wake_at;
} GsWorkflowProgress;

// Where and when a task runs.
typedef struct GsPlacement {
  // The processor.
  uint32_t processor;
  // When it starts.
  double start;
  // When it ends.
  double end;
} GsPlacement;

// How good a plan is.
typedef struct GsPlanOutcome {
  // When the last task ends.
  double makespan;
  // No plan ends before this.
  double lower_bound;
} GsPlanOutcome;

// How to make a dispatcher. A field that is left at 0 has its default.
typedef struct GsDispatcherConfig {
  // The policy; with a NULL name, "finish-time". Its parameters may also set any option of the
  // dispatcher by name, such as `max_attempts`, `equal_workers` or `prefetch`. A switch is 0 or 1.
  struct GsChoice policy;
  // The least chunk; by default 1.
  uint64_t min_chunk;
  // The greatest chunk; by default there is none.
  uint64_t max_chunk;
  // Seconds after which any lease expires; by default never.
  double lease_timeout;
  // Count the restarts here, so that a report from before one is stale.
  uint32_t epoch;
  // Never start a task twice, unless its worker has left or its lease has failed or expired.
  bool at_most_once;
} GsDispatcherConfig;

// What a worker can do while it holds a chunk. Each ability includes those before it.
typedef uint32_t GsAbility;

// A worker that joins a dispatcher. A field other than the id that is left at 0 has its default.
typedef struct GsMember {
  // Its id, a small number.
  uint32_t id;
  // What it can do.
  GsAbility ability;
  // Tasks per second, for the policies that read it; by default 1.
  double believed_speed;
  // When it is due to leave; by default that is not known.
  double leaves_at;
} GsMember;

// How far a worker has got with a lease, from its beginning.
typedef struct GsReport {
  // The lease.
  uint64_t lease;
  // How many of its first tasks are done.
  uint64_t done;
  // How many will be, if that is more and the worker goes on. The rest go back.
  uint64_t keep;
  // The seconds spent computing those that are done; 0 if that is not known.
  double busy;
  // The seconds since the lease arrived; 0 if that is not known.
  double held;
} GsReport;

// Consecutive tasks.
typedef struct GsRange {
  // The first.
  uint64_t first;
  // How many.
  uint64_t size;
} GsRange;

// The kind of a message. Ignore one that you do not know.
typedef uint32_t GsMessageType;

// A message for `lease.worker`. Messages to one worker must arrive in order.
typedef struct GsMessage {
  // What to do.
  GsMessageType kind;
  // The lease. A recall sets only its worker, and `GS_GAVE_UP` only its tasks.
  struct GsLease lease;
  // The budget of `GS_RUN`, or the work to keep for `GS_RECALL`. It may be infinite.
  double seconds;
} GsMessage;

// Late copies of a task, and what they bring.
typedef struct GsHedge {
  // How many copies to start if the task is not done after `delay`.
  uint32_t late_copies;
  // When to start them.
  double delay;
  // The quantile of the completion time with them.
  double quantile;
  // The work that they add, as a fraction.
  double extra_work;
} GsHedge;

// It has yet to run, or to run again.
#define GS_WAS_WAITING 0

// Its last attempt, whose number is `attempts - 1`, has run on `host` from the time `since`.
#define GS_WAS_RUNNING 1

// It has a result, and its output is on `host`.
#define GS_WAS_FINISHED 2

// It has failed for good, and so its descendants are given up too.
#define GS_WAS_GIVEN_UP 3

// Place it again by the heuristic.
#define GS_RESCHEDULE 0

// Try again on the same processor.
#define GS_RETRY 1

// Move it to a processor that it has not failed on.
#define GS_ALTERNATE 2

// Resubmit it once all else that can run has run.
#define GS_RESCUE 3

// Run a stand-in with the rule's `work`.
#define GS_SUBSTITUTE 4

// Go on without its output.
#define GS_SKIP 5

// Give the execution up.
#define GS_ABORT 6

// Give up on the task and its descendants, and go on with all else.
#define GS_GIVE_UP 7

// The failed task and its descendants.
#define GS_SCOPE_DESCENDANTS 0

// The failed task.
#define GS_SCOPE_TASK 1

// Every task that has not started.
#define GS_SCOPE_UNFINISHED 2

// Only run the chunk to its end.
#define GS_CAN_FINISH 0

// Watch the clock between tasks, and stop when the lease's budget is spent.
#define GS_CAN_WATCH_CLOCK 1

// Exchange messages while it computes: queue leases, and answer recalls.
#define GS_CAN_TAKE_MESSAGES 2

// Stop in the middle of a task.
#define GS_CAN_BE_INTERRUPTED 3

// There is no message.
#define GS_NO_MESSAGE 0

// Run the lease's first task, and start no other after `seconds`.
#define GS_RUN 1

// The lease is no longer wanted. A worker that cannot stop may go on.
#define GS_CANCEL 2

// Report on each lease, and keep only the tasks that would start within `seconds`.
#define GS_RECALL 3

// For the caller: the tasks of `lease` have failed `max_attempts` times, and will not go out again.
#define GS_GAVE_UP 4

// None. In an event it stands for a crash, or a timeout if the attempt is unresponsive.
#define GS_NO_ERROR 0

// The task ended with an error.
#define GS_ERROR_CRASH 1

// An input was damaged on its way.
#define GS_ERROR_NETWORK 2

// The start was refused, or the task ran past its timeout.
#define GS_ERROR_TIMING 3

// The task ran in full and gave no output.
#define GS_ERROR_RESPONSE 4

// The notice of its end was lost.
#define GS_ERROR_OMISSION 5

// Its host went down.
#define GS_ERROR_PHYSICAL 6

// The processor's service expired.
#define GS_ERROR_LIFE_CYCLE 7

// The task can never run on this processor.
#define GS_ERROR_INTERACTION 8

// Its result was wrong.
#define GS_ERROR_BYZANTINE 9

// The time `wake_at` has come.
#define GS_WAKE 0

// The `attempt` has begun to run.
#define GS_STARTED 1

// The `attempt` has saved a checkpoint, which holds the fraction `value` of the task.
#define GS_SAVED 2

// The `attempt` has freed its resources, but its outcome is not known yet.
#define GS_EXITED 3

// The `attempt` is in doubt, and fails with `error` unless it ends before its timeout.
#define GS_UNRESPONSIVE 4

// The `attempt` has made a result. Under a vote, results agree if their `digest`s do.
#define GS_FINISHED 5

// The `attempt` has ended with `error`, or could not start.
#define GS_FAILED 6

// The `transfer` has arrived.
#define GS_ARRIVED 7

// The `transfer` has failed.
#define GS_DAMAGED 8

// The processor `place` starts nothing until the time `value`.
#define GS_SUSPENDED 9

// The host `place` has gone down, with its attempts and its data.
#define GS_HOST_DOWN 10

// The host `place` is back, with no data.
#define GS_HOST_UP 11

// There is nothing to do.
#define GS_NO_ACTION 0

// Run the `attempt` on `host` and `processor`. It should take `estimate` seconds in all; resume from
// the fraction `resume_from`, and run the task's stand-in if `is_substitute`.
#define GS_START 1

// The `attempt`'s result is now its task's.
#define GS_ACCEPT 2

// Stop the `attempt` and drop its result. It counts as `error`, unless that is `GS_NO_ERROR`.
#define GS_CANCEL_ATTEMPT 3

// Drop the checkpoint and result of `attempt.task` in `attempt.execution`.
#define GS_DISCARD 4

// Begin the `transfer` from `host`.
#define GS_SEND 5

// Stop the `transfer`.
#define GS_CANCEL_TRANSFER 6

// The execution `attempt.execution` has been given up or stopped.
#define GS_ENDED 7

// `attempt.task` will never run again in `attempt.execution`, while all else goes on.
#define GS_TASK_GIVEN_UP 8

// Success.
#define GS_OK 0

// A pointer is NULL or misaligned, or is not a scheduler.
#define GS_BAD_POINTER 1

// A number is outside its range.
#define GS_OUT_OF_RANGE 2

// The memory is too small, or has no slot for this worker or lease.
#define GS_TOO_SMALL 3

// No policy or heuristic has this name.
#define GS_UNKNOWN_NAME 4

// The policy or heuristic has no such parameter.
#define GS_UNKNOWN_PARAM 5

// The lease has ended, or never began. Drop its result.
#define GS_STALE_LEASE 6

// The worker has not joined, or has left.
#define GS_UNKNOWN_WORKER 7

// The worker has joined already.
#define GS_ALREADY_JOINED 8

// No count or time reaches the goal.
#define GS_UNREACHABLE 9

// The task graph has a cycle.
#define GS_CYCLE 10

// Any other refusal.
#define GS_REFUSED 11

// A task needs more than any one host has.
#define GS_FITS_NOWHERE 12

// The heuristic cannot plan tasks that have needs.
#define GS_NEEDS_UNSUPPORTED 13

// The attempt or transfer never began.
#define GS_NEVER_BEGAN 14

// The change comes too late, as the task runs or is over.
#define GS_ALREADY_STARTED 15

// The task cannot be running on the host, which is down or full.
#define GS_NO_ROOM 16

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Adds a task, and writes its `number`. The workflow must have speeds, and no table of run times.
GsStatus gs_coordinator_add_task(struct GsCoordinator *coordinator,
                                 const struct GsNewTask *task,
                                 uint32_t *number);

// Makes a task that has not started wait for another, and writes the edge's `number`.
GsStatus gs_coordinator_add_edge(struct GsCoordinator *coordinator,
                                 const struct GsEdge *edge,
                                 uint32_t *number);

// Adds a host that is up, and writes its `number`.
GsStatus gs_coordinator_add_host(struct GsCoordinator *coordinator,
                                 const struct GsNewHost *host,
                                 uint32_t *number);

// Starts nothing more on a host. Once it is not needed, shut it down and report `GS_HOST_DOWN`.
GsStatus gs_coordinator_retire_host(struct GsCoordinator *coordinator, uint32_t host);

// Says whether a host runs an attempt, or has data that a task may yet need.
GsStatus gs_coordinator_needs_host(struct GsCoordinator *coordinator,
                                   uint32_t host,
                                   bool *is_needed);

// Restores a task's state from before a restart. Call it before the next action is taken.
GsStatus gs_coordinator_restore(struct GsCoordinator *coordinator,
                                double now,
                                uint32_t task,
                                const struct GsHistory *history);

// The bytes that `gs_scheduler_init` needs, at any alignment; 0 for NULL.
size_t gs_scheduler_size(const struct GsSchedulerConfig *config);

// Makes a scheduler in `memory`. It needs no destructor: just free or reuse the memory.
GsStatus gs_scheduler_init(const struct GsSchedulerConfig *config,
                           void *memory,
                           size_t bytes,
                           struct GsScheduler **scheduler);

// Adds `count` tasks, which are numbered on from the last.
GsStatus gs_add_tasks(struct GsScheduler *scheduler, uint64_t count);

// Admits a worker.
GsStatus gs_join(struct GsScheduler *scheduler, const struct GsWorker *worker);

// Removes a worker that has left or died. Its tasks wait again.
GsStatus gs_leave(struct GsScheduler *scheduler, double now, uint32_t worker);

// Asks for work. If there is none and tasks are unfinished, ask again after any other event.
GsStatus gs_request(struct GsScheduler *scheduler,
                    double now,
                    uint32_t worker,
                    struct GsLease *lease);

// Asks for a copy of a running lease, for a worker that got no work. The first to complete wins.
GsStatus gs_request_copy(struct GsScheduler *scheduler,
                         double now,
                         uint32_t worker,
                         struct GsLease *lease);

// Lists the other leases on the same tasks, which completing `lease` will end. There are at most
// two. Unused items, up to `capacity`, get a size of 0.
GsStatus gs_copies(struct GsScheduler *scheduler,
                   uint64_t lease,
                   struct GsLease *copies,
                   size_t capacity);

// Counts a lease's tasks as done. Use its result only after `GS_OK`.
GsStatus gs_complete(struct GsScheduler *scheduler, double now, uint64_t lease);

// Like `gs_complete`, with the seconds that the worker computed for.
GsStatus gs_complete_timed(struct GsScheduler *scheduler, double now, uint64_t lease, double busy);

// Ends a lease that went wrong. Its tasks wait again, unless a copy is running.
GsStatus gs_fail(struct GsScheduler *scheduler, double now, uint64_t lease);

// Makes a lease expire at `expires_at`, in place of the timeout.
GsStatus gs_renew(struct GsScheduler *scheduler, uint64_t lease, double expires_at);

// Takes back one lease that is too late. Call until there is none.
GsStatus gs_expire(struct GsScheduler *scheduler, double now, struct GsLease *lease);

// Says how far the work has come.
GsStatus gs_progress(struct GsScheduler *scheduler, struct GsProgress *progress);

// Makes a coordinator on the heap, copying all its arguments. The workflow's heuristic may also be
// "fcfs", "first-fit", "easy" or "critical-path". The workflow may start with no tasks. If `needs`
// is NULL, each processor is a host.
GsStatus gs_coordinator_new(const struct GsWorkflow *workflow,
                            const struct GsNeeds *needs,
                            const struct GsCoordinatorConfig *config,
                            struct GsCoordinator **coordinator);

// Frees a coordinator. NULL is allowed.
void gs_coordinator_free(struct GsCoordinator *coordinator);

// Takes in an event. One about an attempt or transfer that is over is ignored, and one about an
// attempt or transfer that never began gives `GS_NEVER_BEGAN`.
GsStatus gs_coordinator_handle(struct GsCoordinator *coordinator,
                               double now,
                               const struct GsEvent *event);

// Gives the next thing to do, or `GS_NO_ACTION`.
GsStatus gs_coordinator_next_action(struct GsCoordinator *coordinator, struct GsAction *action);

// Ends the workflow. The actions that follow cancel whatever is still under way.
GsStatus gs_coordinator_stop(struct GsCoordinator *coordinator);

// Says how far the workflow has come.
GsStatus gs_coordinator_progress(struct GsCoordinator *coordinator,
                                 struct GsWorkflowProgress *progress);

// Writes why the workflow is not complete, supposing that no more events come, or "" if it is. The
// text is cut to fit `capacity` bytes, with its NUL.
GsStatus gs_coordinator_failure(struct GsCoordinator *coordinator, char *text, size_t capacity);

// The bytes that `gs_plan` needs, at any alignment.
GsStatus gs_plan_size(const struct GsWorkflow *workflow, size_t *bytes);

// Plans a workflow from time 0, and writes task `t` to `schedule[t]`.
GsStatus gs_plan(const struct GsWorkflow *workflow,
                 void *memory,
                 size_t bytes,
                 struct GsPlacement *schedule,
                 struct GsPlanOutcome *outcome);

// Makes a dispatcher with no tasks and no workers, on the heap.
GsStatus gs_dispatcher_new(const struct GsDispatcherConfig *config,
                           struct GsDispatcher **dispatcher);

// Frees a dispatcher. NULL is allowed.
void gs_dispatcher_free(struct GsDispatcher *dispatcher);

// Adds `count` tasks, at any time. They are numbered on from the last.
GsStatus gs_dispatcher_add_tasks(struct GsDispatcher *dispatcher, uint64_t count);

// Adds a task for each of `count` costs. Leases name positions, longest first, and `tasks` gets the
// task at each of the new positions.
GsStatus gs_dispatcher_add_estimated(struct GsDispatcher *dispatcher,
                                     const double *costs,
                                     size_t count,
                                     uint64_t *tasks);

// Admits a worker.
GsStatus gs_dispatcher_join(struct GsDispatcher *dispatcher,
                            double now,
                            const struct GsMember *member);

// Removes a worker that has left or died. Its tasks go out again.
GsStatus gs_dispatcher_leave(struct GsDispatcher *dispatcher, double now, uint32_t worker);

// Like `gs_dispatcher_leave`, when no task is to blame: the worker was stopped, or its host is down.
GsStatus gs_dispatcher_retire(struct GsDispatcher *dispatcher,
                              double now,
                              uint32_t worker);

// Notes that a worker has nothing left to run. The request stands until it is answered.
GsStatus gs_dispatcher_request(struct GsDispatcher *dispatcher, double now, uint32_t worker);

// Takes in a report. `counted` gets the tasks that now count as done: keep those results alone.
GsStatus gs_dispatcher_report(struct GsDispatcher *dispatcher,
                              double now,
                              const struct GsReport *report,
                              struct GsRange *counted);

// Ends a lease that went wrong. Its tasks go out again, unless a copy is running.
GsStatus gs_dispatcher_fail(struct GsDispatcher *dispatcher, double now, uint64_t lease);

// Makes a lease expire at `expires_at`, in place of the timeout.
GsStatus gs_dispatcher_renew(struct GsDispatcher *dispatcher, uint64_t lease, double expires_at);

// Gives the next message to send, or `GS_NO_MESSAGE`.
GsStatus gs_dispatcher_poll(struct GsDispatcher *dispatcher, double now, struct GsMessage *message);

// Says how far the work has come, and when to poll again.
GsStatus gs_dispatcher_progress(struct GsDispatcher *dispatcher, struct GsProgress *progress);

// Like `gs_plan` for tasks with needs, working on the heap. A task's processor is one of the cores
// that it holds.
GsStatus gs_plan_with_needs(const struct GsWorkflow *workflow,
                            const struct GsNeeds *needs,
                            struct GsPlacement *schedule,
                            struct GsPlanOutcome *outcome);

// The least number of copies of which one finishes with this confidence, if each has chance `p`.
GsStatus gs_least_replicas(double p, double confidence, uint64_t *replicas);

// The least `m` such that `n` of `m` subtasks finish with this confidence, if each has chance `p`.
GsStatus gs_least_m(uint64_t n, double p, double confidence, uint64_t *m);

// The chance that at least `n` of `m` subtasks finish, if each has chance `p`.
GsStatus gs_at_least(uint64_t n, uint64_t m, double p, double *chance);

// The bytes that `gs_least_m_unequal` or `gs_best_hedge` needs for an array of `count` items.
size_t gs_replica_size(size_t count);

// Like `gs_least_m` for nodes with unequal `chances`: use the `m` nodes with the highest.
GsStatus gs_least_m_unequal(uint64_t n,
                            const double *chances,
                            size_t count,
                            double confidence,
                            void *memory,
                            size_t bytes,
                            uint64_t *m);

// The late copies that most shorten a `quantile` of measured run `times`, for at most the fraction
// `budget` of extra work.
GsStatus gs_best_hedge(const double *times,
                       size_t count,
                       double quantile,
                       double budget,
                       uint32_t max_late_copies,
                       void *memory,
                       size_t bytes,
                       struct GsHedge *hedge);

// A status in words. The text is static.
const char *gs_status_text(GsStatus status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* GRIDSCHED_H */
