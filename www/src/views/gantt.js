// One policy's Gantt chart: asks the simulator for the bars in view, and answers mouse, touch and keys.

import { fill, html } from "../dom.js";
import { duration, number } from "../format.js";
import { AXIS_HEIGHT, paint } from "./gantt-paint.js";
import { heightFor, LABEL_HEIGHT, layOutRows } from "./gantt-rows.js";

/** @import { Span } from "../sim/trace-calls.js" */
/** @import { Frame } from "./gantt-paint.js" */
/** @import { Traced } from "./timeline.js" */
/** @import { Viewport } from "./viewport.js" */

/** A narrower bar has no room for a name. */
const NAMED_PIXELS = 14;
const DRAG_PIXELS = 4;

export class Gantt {
  #canvas = html("canvas", { tabindex: 0, role: "application", "aria-describedby": "gantt-help" });
  #outline = html("div", { class: "outline", hidden: true });
  #tooltip = html("div", { class: "tooltip", hidden: true });
  #note = html("span", { class: "muted" });
  /** @type {Frame | undefined} */
  #frame;
  /** @type {Span | undefined} */
  #selected;
  #drawing = false;
  #stale = false;
  #traced;
  #viewport;
  #onSelect;
  #onError;

  /**
   * @param {Traced} traced
   * @param {Viewport} viewport
   * @param {(span: Span | undefined) => void} onSelect
   * @param {(error: unknown) => void} onError
   */
  constructor(traced, viewport, onSelect, onError) {
    this.#traced = traced;
    this.#viewport = viewport;
    this.#onSelect = onSelect;
    this.#onError = onError;
    const { label, lanes } = traced.trace;
    this.height = heightFor(lanes.length);
    this.#canvas.style.height = `${this.height + AXIS_HEIGHT}px`;

    this.element = html(
      "figure",
      { class: "gantt" },
      html("figcaption", {}, html("b", {}, label), " ", this.#note),
      html("div", {}, this.#canvas, this.#outline, this.#tooltip),
    );
    this.#listen();
  }

  /** At most one request is out, so a slow frame delays the next rather than queueing many. */
  async draw() {
    this.#stale = true;
    if (this.#drawing) return;
    this.#drawing = true;
    try {
      while (this.#stale && this.#canvas.clientWidth > 100) {
        this.#stale = false;
        await this.#drawFrame();
      }
    } catch (error) {
      this.#onError(error);
    }
    this.#drawing = false;
  }

  async #drawFrame() {
    const start = performance.now();
    const { session, policy, trace } = this.#traced;
    const [scale, left] = [devicePixelRatio, this.#canvas.clientWidth < 500 ? 56 : 96];
    const [width, height] = [this.#canvas.clientWidth - left, this.height];
    const lanes = this.#viewport.lanes(trace.lanes.length);
    const rows = layOutRows(lanes, height, trace.last_lane ?? -1).map((row) => ({
      ...row,
      labelWidth: row.height >= LABEL_HEIGHT ? NAMED_PIXELS * scale : Infinity,
    }));
    const { times } = this.#viewport;
    const content = await session.call("bars", policy, rows, times, Math.round(width * scale));
    const hasTypes = trace.types.length > 0;
    this.#frame = { left, width, height, scale, times, rows, hasTypes, ...content };
    paint(this.#canvas, this.#frame, trace.lanes);
    this.#placeOutline();
    this.#canvas.ariaLabel = `Gantt chart of ${trace.label}, ${duration(times.from)} to ${duration(times.to)}`;
    const [all, last] = [trace.lanes.length, trace.lanes[trace.last_lane ?? -1]];
    const notes = [
      `ends at ${duration(trace.end_s)}`,
      last && all > 1 && `${last.name} finishes last`,
      lanes.count < all && `${number(lanes.count)} of ${number(all)} lanes in view`,
      rows.length < lanes.count && `${number(lanes.count)} lanes share ${rows.length} rows`,
      trace.dropped_spans > 0 && `the last ${number(trace.dropped_spans)} spans are left out`,
    ];
    this.#note.textContent = notes.filter(Boolean).join(" · ");
    performance.clearMeasures("gantt");
    performance.measure("gantt", { start });
  }

  /** @param {Span | undefined} span */
  mark(span) {
    this.#selected = span;
    this.#placeOutline();
  }

  #placeOutline() {
    const [span, frame] = [this.#selected, this.#frame];
    this.#outline.hidden = true;
    if (!span || !frame) return;
    const { from, to } = frame.times;
    const row = frame.rows.find(
      ({ first, count }) => span.lane >= first && span.lane < first + count,
    );
    if (!row || span.end_s < from || span.start_s > to) return;
    const [left, right] = [Math.max(span.start_s, from), Math.min(span.end_s, to)].map(
      (seconds) => frame.left + ((seconds - from) / (to - from)) * frame.width,
    );
    const box = { left, top: row.top, width: right - left, height: row.height };
    for (const [side, px] of Object.entries(box)) this.#outline.style.setProperty(side, `${px}px`);
    this.#outline.hidden = false;
  }

  /**
   * Where a pointer is, from 0 to 1 across and down the bars.
   * @param {MouseEvent} event
   */
  #place({ offsetX, offsetY }) {
    const { left = 0, width = 1 } = this.#frame ?? {};
    return { x: (offsetX - left) / width, y: offsetY / this.height };
  }

  /** @param {MouseEvent} event */
  async #spanUnder(event) {
    const { x, y } = this.#place(event);
    if (!this.#frame || x < 0 || y < 0 || y >= 1) return undefined;
    const { rows, times, width } = this.#frame;
    const { session, policy } = this.#traced;
    const row = rows.findLast(({ top }) => top <= y * this.height) ?? rows[0];
    const length = times.to - times.from;
    const at = { seconds: times.from + x * length, reach: (2 * length) / width };
    return session.call("spanAt", policy, row, at, y * this.height - row.top < row.height / 3);
  }

  /** @param {MouseEvent} event */
  async #hover(event) {
    const { offsetX, offsetY } = event;
    const span = await this.#spanUnder(event);
    this.#tooltip.hidden = !span || !this.#canvas.matches(":hover");
    if (!span) return;
    fill(
      this.#tooltip,
      html("b", {}, span.label || span.activity),
      html("br"),
      `${span.activity} on ${this.#traced.trace.lanes[span.lane].name}`,
      html("br"),
      `${duration(span.end_s - span.start_s)} from ${duration(span.start_s)}`,
    );
    const room = this.#canvas.clientWidth - this.#tooltip.offsetWidth;
    this.#tooltip.style.translate = `${Math.min(offsetX + 12, room)}px ${offsetY + 16}px`;
  }

  /**
   * Selects the next bar along the row, or the nearest in another row.
   * @param {number} along
   * @param {number} down
   */
  async #step(along, down) {
    if (!this.#frame) return;
    const { session, policy, trace } = this.#traced;
    const { times, width } = this.#frame;
    const view = { lanes: this.#viewport.lanes(trace.lanes.length), times, width };
    const next = await session.call("spanBeside", policy, this.#selected, { along, down }, view);
    if (next) this.#onSelect(next);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const view = this.#viewport;
    /** @param {number} right @param {number} down */
    const move = (right, down) => () =>
      event.shiftKey ? view.pan(right / 5, down / 5) : this.#step(right, down).catch(this.#onError);
    /** @type {Record<string, (() => unknown) | undefined>} */
    const actions = {
      ArrowLeft: move(-1, 0),
      ArrowRight: move(1, 0),
      ArrowUp: move(0, -1),
      ArrowDown: move(0, 1),
      "+": () => view.zoomTime(0.5),
      "=": () => view.zoomTime(0.5),
      "-": () => view.zoomTime(2),
      0: () => view.reset(),
      Escape: () => this.#onSelect(undefined),
    };
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : actions[event.key];
    if (action) event.preventDefault();
    action?.();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    // A bare wheel scrolls the page. A pinch on a touchpad arrives with Ctrl.
    if (!event.ctrlKey && !event.metaKey && !event.shiftKey) return;
    event.preventDefault();
    const { x, y } = this.#place(event);
    const factor = 2 ** (Math.max(-100, Math.min(event.deltaY || event.deltaX, 100)) / 150);
    if (event.shiftKey) this.#viewport.zoomLanes(factor, y);
    else this.#viewport.zoomTime(factor, Math.max(x, 0));
  }

  #listen() {
    const canvas = this.#canvas;
    /** @type {{ x: number, y: number, moved: boolean } | undefined} */
    let drag;
    canvas.onpointerdown = ({ pointerId, clientX: x, clientY: y }) => {
      canvas.setPointerCapture(pointerId);
      drag = { x, y, moved: false };
    };
    canvas.onpointermove = (event) => {
      if (!drag) return void this.#hover(event).catch(this.#onError);
      const [right, down] = [drag.x - event.clientX, drag.y - event.clientY];
      if (!drag.moved && Math.hypot(right, down) < DRAG_PIXELS) return;
      drag = { x: event.clientX, y: event.clientY, moved: true };
      this.#tooltip.hidden = true;
      this.#viewport.pan(right / (this.#frame?.width ?? 1), down / this.height);
    };
    canvas.onpointerup = (event) => {
      if (drag && !drag.moved) this.#spanUnder(event).then(this.#onSelect, this.#onError);
      drag = undefined;
    };
    canvas.onpointercancel = () => (drag = undefined);
    canvas.onpointerleave = () => (this.#tooltip.hidden = true);
    canvas.ondblclick = (event) => this.#viewport.zoomTime(0.25, this.#place(event).x);
    canvas.onkeydown = (event) => this.#press(event);
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }
}
