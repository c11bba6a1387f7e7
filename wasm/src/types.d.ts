/** A number in base units, or a string with a unit, such as "30ms" or "99%". */
export type Quantity = number | string;

/** What is wrong with an input. `span` counts bytes of UTF-8. */
export interface Diagnostic {
  message: string;
  help: string | null;
  place: {
    file: string;
    line: number;
    column: number;
    span: { start: number; end: number };
  } | null;
}

/** What bad input throws. */
export interface Refusal extends Error {
  diagnostic: Diagnostic;
}

/** Gives the text of a file that a scenario or a question names, or undefined if there is none. */
export type ReadFile = (path: string) => string | undefined;

export type Progress = (done: number, total: number) => void;

export interface Preset {
  name: string;
  question: string;
  summary: string;
  text: string;
}

export interface Param {
  name: string;
  summary: string;
  default: number | null;
  min: number | null;
  max: number | null;
  whole: boolean;
}

export interface PolicyInfo {
  name: string;
  aliases: string[];
  summary: string;
  params: Param[];
}

export interface Kind {
  name: string;
  schema: Record<string, any>;
  policies: PolicyInfo[];
}

export interface ScenarioOptions {
  /** What messages call the text; by default "scenario.toml". */
  name?: string;
  /** Changes of the form "dotted.key=value", as for `--set`. */
  set?: string[];
}

export interface Chart {
  title: string;
  x_label: string;
  y_label: string;
  style: "lines" | "steps" | "points";
  /** `ci95` is half the width of the 95% confidence interval of each of `y`. */
  series: { name: string; x: number[]; y: number[]; ci95?: number[] }[];
  /** If there are any, `x` counts these names from 0. */
  categories?: string[];
}

/** @internal */
export interface Paper {
  name: string;
  title: string;
  figures: Figure[];
}

/** @internal */
export interface Figure {
  name: string;
  title: string;
  preset: string;
  x_label: string;
  /** With none, the figure is the first chart in the report of its only point. */
  metric: string | null;
  points: { x: string; set: string[] }[];
}

export interface PolicyResult {
  policy: string;
  label: string;
  params: Record<string, unknown>;
  runs: number;
  /** `ci95` is half the width of the 95% confidence interval. */
  metrics: Record<string, { mean: number | null; ci95: number | null }>;
  details?: unknown[];
}

/** Each policy's paired difference from the one with the lowest mean. */
export interface Comparison {
  metric: string;
  /** A label. */
  best: string;
  /** Whether every other policy is worse with 95% confidence. */
  clear_winner: boolean;
  differences: {
    label: string;
    mean: number | null;
    ci95: number | null;
    clearly_worse: boolean;
  }[];
}

export interface Report {
  version: number;
  kind: string;
  seed: number;
  results: PolicyResult[];
  /** The metric by which policies are first compared. */
  headline: string;
  comparison?: Comparison | null;
  titles: Record<string, string>;
  charts: Chart[];
  warnings: string[];
}

export type TraceFormat = "csv" | "chrome" | "svg";

export type Activity = "down" | "compute" | "overhead" | "cancelled" | "lost" | "transfer";

export interface Lane {
  name: string;
  group: string;
}

export interface TraceSummary {
  label: string;
  lanes: Lane[];
  end_s: number;
  spans: number;
  dropped_spans: number;
  /** How many tasks its graph has; 0 if it has none. */
  tasks: number;
  activities: Activity[];
  charts: Chart[];
}

export type Fact = [name: string, value: number | null];

export interface Span {
  lane: number;
  start_s: number;
  end_s: number;
  activity: Activity;
  label: string;
  /** Numbers about it, such as what the policy knew. */
  facts: Fact[];
}

/** A workflow and what became of it. A task is named by its position in `tasks`. */
export interface TaskGraph {
  tasks: string[];
  edges: [parent: number, child: number][];
  critical_path: number[];
  rescheduled: number[];
  /** For each task, its changes of state in order of time. */
  history: {
    time_s: number;
    state: "submitted" | "running" | "finished" | "error";
    cause: string | null;
  }[][];
  /** For each task, where the planner put it each time, and what it knew then. */
  decisions: { time_s: number; reason: string; lane: number; facts: Fact[] }[][];
}

/** The options of `gridsched solve replicas` and `solve m`. */
export interface CountQuestion {
  n?: Quantity;
  confidence?: Quantity;
  deadline?: Quantity;
  replicas?: Quantity;
  m?: Quantity;
  p?: Quantity | Quantity[];
  samples?: string;
  column?: string;
  unit?: string;
  rate?: Quantity | Quantity[];
  mean_time?: Quantity | Quantity[];
  fixed_time?: Quantity | Quantity[];
  failure_rate?: Quantity;
  repair_rate?: Quantity;
  mtbf?: Quantity;
  mttr?: Quantity;
  restart?: boolean;
  stationary?: boolean;
  simple?: boolean;
  pool?: boolean;
}

export interface CountChoice {
  count: number;
  spare: number;
  probability: number | null;
  miss_probability: number | null;
  time_s: number | null;
  mean_s: number | null;
  wasted_s: number | null;
}

export interface CountAnswer extends CountChoice {
  version: number;
  replicas?: number;
  m?: number;
  n: number;
  confidence: number;
  deadline_s: number | null;
  p: number | null;
  nodes: number[] | null;
  choices: CountChoice[];
  assumptions: string[];
  notes: string[];
}

/** The options of `gridsched solve hedge`. */
export interface HedgeQuestion {
  samples: string;
  column?: string;
  unit?: string;
  quantile?: Quantity;
  extra_requests?: Quantity;
  budget?: Quantity;
  max_copies?: number;
  delay?: Quantity;
  late_copies?: number;
}

export interface HedgeChoice {
  budget: number;
  late_copies: number;
  delay_s: number | null;
  quantile_s: number;
  extra_work: number;
  extra_requests: number;
}

export interface HedgeAnswer extends HedgeChoice {
  version: number;
  quantile: number;
  alone_s: number | null;
  choices: HedgeChoice[];
  assumptions: string[];
  notes: string[];
}

export interface SchedulerOptions {
  /** The policy's parameters, such as `{ chunk: 8 }` for `css`. */
  params?: Record<string, number>;
  minChunk?: number;
  maxChunk?: number;
  /** Seconds until a lease expires, unless it is renewed. */
  leaseTimeout?: number;
}

/** The tasks from `first` to `first + size - 1`, which one worker holds. */
export interface Lease {
  id: string;
  worker: number;
  first: number;
  size: number;
}

export type Reply = { status: "run"; lease: Lease } | { status: "wait" } | { status: "done" };
