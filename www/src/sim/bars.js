// The layout of the numbers that `Trace.bars` and `Trace.rows` give.

/** A bar is its row, activity, left edge, right edge and span. */
export const BAR = 5;
/** In `Trace.rows` its opacity and hue follow, and its span is -1 if it is a shade of many. */
export const SHADED_BAR = 7;
export const ACTIVITIES = [
  "down",
  "compute",
  "overhead",
  "cancelled",
  "lost",
  "transfer",
  "waiting",
];
export const DOWN = ACTIVITIES.indexOf("down");
export const COMPUTE = ACTIVITIES.indexOf("compute");
export const TRANSFER = ACTIVITIES.indexOf("transfer");
export const WAITING = ACTIVITIES.indexOf("waiting");
/** The custom property of each hue. The last is shared by all further types. */
export const TYPE_INKS = [...[0, 1, 2, 3, 4, 7].map((series) => `series-${series}`), "other-types"];
