// The gridsched kernel for C. Generated from kernel/ffi/src; do not edit.
//
// The library allocates nothing, reads no clock and keeps no global state. Times are seconds.
// A function that returns a status other than GS_OK has changed no scheduler and no result.
// Every pointer must be valid for the count that goes with it, and no two may overlap. NULL is
// refused, except for an array of no items and where a comment allows it. Names end in NUL.
// Calls on one scheduler must not overlap: guard it with a lock.

#ifndef GRIDSCHED_H
#define GRIDSCHED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The most parameters that one call may set.
#define GS_MAX_PARAMS 16

// A scheduler. It lives in the memory that was given to `gs_scheduler_init`, which must not move.
typedef struct GsScheduler GsScheduler;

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
  // The policy; with a NULL name, "finish-time".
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

// `GS_OK`, or why a call was refused. Later releases may add codes.
typedef int32_t GsStatus;

// A worker that joins. A field other than the id that is left at 0 has its default.
typedef struct GsWorker {
  // Its id.
  uint32_t id;
  // How many tasks it runs at once; by default 1.
  uint32_t slots;
  // Tasks per second, for the policies that are told; by default 1.
  double believed_speed;
  // Whether it asks again as soon as it has started every task that it holds.
  bool asks_early;
} GsWorker;

// Consecutive tasks in one worker's hands.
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
  // When to call `gs_expire` next, or infinity.
  double wake_at;
} GsProgress;

// Data that one task needs from another.
typedef struct GsEdge {
  // The parent task.
  uint32_t from;
  // The child task.
  uint32_t to;
  // How much the parent sends.
  double bytes;
} GsEdge;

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

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The bytes that `gs_scheduler_init` needs, at any alignment; 0 for NULL.
size_t gs_scheduler_size(const struct GsSchedulerConfig *config);

// Makes a scheduler in `memory`. To be rid of it, free or reuse the memory.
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
// two. Those of the `capacity` items that are left over get a size of 0.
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

// The bytes that `gs_plan` needs, at any alignment.
GsStatus gs_plan_size(const struct GsWorkflow *workflow, size_t *bytes);

// Plans a workflow from time 0, and writes task `t` to `schedule[t]`.
GsStatus gs_plan(const struct GsWorkflow *workflow,
                 void *memory,
                 size_t bytes,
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
