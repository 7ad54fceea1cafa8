// The trace. "Why" adds the vector and the plasticity counter, in lanes below it on the same axis.

import { h, svg, update } from "../dom.js";
import { clock, joined } from "../format.js";
import { noteName } from "../words.js";
import { MARK_NAMES, describeTrace, legend, traceShapes } from "./trace.js";

const VECTOR = ["confidence", "coherence", "grounding", "complexity", "progress"];
const MEANING =
  "The lanes show what MetaYGN made of the work at each step. The plasticity count is how often the same failure " +
  "came back, and decides how firm its advice is. The other five run from 0 to 1. None of them affects the verdict.";
// The stylesheet gives the labels beside the chart the same heights.
const TRACE_HEIGHT = 96;
const LANE_HEIGHT = 34;
const AXIS_HEIGHT = 22;
const MARGIN = 14;
const LEAST_STEP = 12;
const PIXELS_PER_TIME_LABEL = 110;

export function sessionChart(onPick) {
  const [labels, plot] = [h(".lane-labels"), h(".plot")];
  const why = h("details.lanes-key", { ontoggle: () => draw() }, h("summary", "Why"), h("p.soft.reading", MEANING));
  let session;

  function draw(latest = session) {
    session = latest;
    if (!session?.trace.marks.length || !plot.clientWidth) return;
    const lanes = why.open ? lanesOf(session) : [];
    const atTheEnd = plot.scrollLeft + plot.clientWidth >= plot.scrollWidth - MARGIN;
    update(labels, h("p", h("span", "Episodes")), lanes.map(({ name, now }) => h("p", h("span", name), h("b", now))));
    update(plot, picture(session.trace, lanes, plot.clientWidth, onPick));
    if (atTheEnd) plot.scrollLeft = plot.scrollWidth;
  }

  new ResizeObserver(() => draw()).observe(plot);
  return { node: h("figure.chart", h(".lanes", labels, plot), h("figcaption", legend(), why)), draw };
}

function lanesOf({ trace: { marks }, vector, plasticity_failure_count: count, policy }) {
  const counts = marks.map((mark) => mark.plasticity_failure_count);
  const most = Math.max(policy.escalate_at, ...counts);
  const tone = counts.some(Boolean) ? "bad" : "calm";
  return [
    { name: "plasticity count", tone, now: count, shares: counts.map((value) => value / most) },
    ...VECTOR.map((name) => ({
      name,
      tone: "busy",
      now: vector[name].toFixed(2),
      shares: marks.map((mark) => mark.vector[name]),
    })),
  ];
}

function picture(trace, lanes, room, onPick) {
  const { marks } = trace;
  const step = Math.max(LEAST_STEP, (room - 2 * MARGIN) / marks.length);
  const width = Math.floor(2 * MARGIN + step * marks.length);
  const height = TRACE_HEIGHT + lanes.length * LANE_HEIGHT + AXIS_HEIGHT;
  const xOf = (index) => MARGIN + (index + 0.5) * step;
  const labelEvery = Math.ceil(PIXELS_PER_TIME_LABEL / step);
  return svg("svg", { width, height, role: "img", "aria-label": describeTrace(trace) },
    lanes.map((lane, index) => steps(lane, xOf, TRACE_HEIGHT + (index + 1) * LANE_HEIGHT, width)),
    traceShapes(trace, xOf, TRACE_HEIGHT - 22, width),
    marks.map((mark, index) =>
      index % labelEvery === 0 && xOf(index) < width - 50 && svg("text", { x: xOf(index), y: height - 5 }, clock(mark.time)),
    ),
    marks.map((mark, index) =>
      svg("rect.column", { x: xOf(index) - step / 2, width: step, height, onclick: () => onPick(mark.id) },
        svg("title", joined(clock(mark.time), MARK_NAMES[mark.kind], mark.label, mark.note && noteName(mark.note))),
      ),
    ),
  );
}

/** A value holds until the next event changes it, so the line moves in steps. */
function steps({ shares, tone }, xOf, floor, width) {
  const yOf = (share) => (floor - share * (LANE_HEIGHT - 6)).toFixed(1);
  const moves = shares.map((share, index) => `H${xOf(index).toFixed(1)}V${yOf(share)}`).join("");
  const line = `M0 ${yOf(shares[0])}${moves}H${width}`;
  return svg(`g.lane.${tone}`, svg("path.area", { d: `${line}V${floor}H0z` }), svg("path.line", { d: line }));
}
