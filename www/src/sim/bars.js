// The layout of the numbers that `Trace.bars` and `Trace.rows` give.

/** A bar is its row, activity, left edge, right edge and span. */
export const BAR = 5;
/** In `Trace.rows` its opacity follows, and its span is -1 if it is a shade of many. */
export const SHADED_BAR = 6;
export const ACTIVITIES = ["down", "compute", "overhead", "cancelled", "lost", "transfer"];
export const DOWN = ACTIVITIES.indexOf("down");
export const COMPUTE = ACTIVITIES.indexOf("compute");
export const TRANSFER = ACTIVITIES.indexOf("transfer");
