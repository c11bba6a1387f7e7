export interface DispatcherOptions extends SchedulerOptions {
  /** By default `finish-time`. */
  policy?: string;
  /** Never start a task twice, unless its worker has left or its lease has failed. */
  atMostOnce?: boolean;
  /** Count the restarts here, so that a report from before one is stale. */
  epoch?: number;
}

export interface WorkerOptions {
  /** What it can do while it holds a chunk; by default only `finish` it. */
  ability?: "finish" | "clock" | "messages" | "interrupt";
  /** Tasks per second, for the policies that are told. */
  speed?: number;
  /** When it is due to leave. */
  leavesAt?: number;
}

/** Counts and seconds are from the lease's beginning. */
export interface LeaseReport {
  /** How many of its first tasks are done. */
  done: number;
  /** How many will be, if the worker goes on. The rest go back. */
  keep?: number;
  /** The seconds spent computing those that are done. */
  busy?: number;
  /** The seconds since the lease arrived. */
  held?: number;
}

export type Message =
  /** Run the first task, and start no other after `budget` seconds. */
  | {
      type: "run";
      worker: number;
      lease: string;
      first: number;
      size: number;
      budget: number | null;
    }
  /** No longer wanted. A worker that cannot stop may go on. */
  | { type: "cancel"; worker: number; lease: string; first: number; size: number }
  /** Report on each lease, and keep only the tasks that would start `within` these seconds. */
  | { type: "recall"; worker: number; within: number };

/** Tasks and hosts are known by position. Work is seconds at speed 1. Sizes may carry a unit, as in a scenario. */
export interface LiveWorkflow {
  tasks: ({ id?: string; work: number | string } & Resources)[];
  edges?: { from: number; to: number; bytes?: number | string }[];
  hosts: ({ speed?: number | string } & Resources)[];
  latency?: number | string;
  bandwidth?: number | string;
}

export interface Resources {
  cores?: number;
  memory?: number | string;
  resources?: Record<string, number>;
}

export type ErrorClass =
  | "crash"
  | "network"
  | "timing"
  | "response"
  | "omission"
  | "physical"
  | "life-cycle"
  | "interaction"
  | "byzantine";

export type Remedy =
  "reschedule" | "retry" | "alternate" | "rescue" | "skip" | "abort" | { substitute: number };

export interface CoordinatorOptions {
  /** A heuristic, `fcfs` or `critical-path`; by default `heft`. */
  policy?: string;
  params?: Record<string, number>;
  action?: Remedy;
  rules?: { task?: number; error?: ErrorClass; action: Remedy }[];
  scope?: "task" | "descendants" | "unfinished";
  maxAttempts?: number;
  retryDelay?: number | string;
  copies?: number;
  quorum?: number;
  redundancy?: number;
  rewind?: boolean;
  limitReplanning?: boolean;
  pollPeriod?: number | string;
  timeoutFactor?: number;
  maxJobs?: number;
  /** Whether all hosts share a file system, so that no data is sent. */
  sharedStorage?: boolean;
}

export interface Attempt {
  execution: number;
  task: number;
  number: number;
}

export interface Transfer {
  execution: number;
  edge: number;
  to: number;
}

export type WorkflowEvent =
  | { type: "started" | "exited"; attempt: Attempt }
  | { type: "saved"; attempt: Attempt; fraction: number }
  | { type: "finished"; attempt: Attempt; digest?: number }
  | { type: "failed" | "unresponsive"; attempt: Attempt; error?: ErrorClass }
  | { type: "arrived" | "damaged"; transfer: Transfer }
  | { type: "suspended"; processor: number; until: number }
  | { type: "host-down" | "host-up"; host: number };

export type WorkflowAction =
  | {
      type: "start";
      attempt: Attempt;
      host: number;
      processor: number;
      estimate_s: number;
      resume_from: number;
      substitute: boolean;
    }
  | { type: "accept"; attempt: Attempt }
  | { type: "cancel"; attempt: Attempt; error: ErrorClass | null }
  | { type: "discard"; execution: number; task: number }
  | { type: "send"; transfer: Transfer; from: number }
  | { type: "cancel-transfer"; transfer: Transfer }
  | { type: "ended"; execution: number };
