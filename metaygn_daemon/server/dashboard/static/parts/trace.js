// A session as a line of marks, in order, with an arc from each failure to whatever ended it.

import { h, svg } from "../dom.js";
import { counted } from "../format.js";
import { ENDINGS } from "../words.js";

const SHAPES = {
  prompt: "M-1.2-7h2.4V7h-2.4z",
  edit: "M-.9-3.5H.9v7H-.9z",
  failed: "m0-5.5 5.5 5.5L0 5.5-5.5 0z",
  passed: "M-4.5 0a4.5 4.5 0 1 0 9 0 4.5 4.5 0 1 0-9 0",
  unknown: "M-3.5 0a3.5 3.5 0 1 0 7 0 3.5 3.5 0 1 0-7 0",
  stopped: "M-3.7-3.7h7.4v7.4h-7.4z",
  approved: "M-3.7-3.7h7.4v7.4h-7.4z",
  refused: "m-3.5-3.5 7 7m0-7-7 7",
  stop: "M-3-4.5 4.5 0-3 4.5z",
  note: "M-1.5-1.5h3v3h-3z",
  spoke: "m0 8.5 3 5h-6z",
};

export const MARK_NAMES = {
  prompt: "Prompt",
  edit: "Edit",
  failed: "Check failed",
  passed: "Check passed",
  unknown: "Check unreadable",
  stopped: "Call stopped",
  approved: "Approved",
  refused: "Claim refused",
  stop: "Turn ended",
  note: "Other step",
  spoke: "MetaYGN spoke",
};

const ARC_NAMES = {
  fixed: "Fixed",
  open: "Still open",
  tampered: "Tampered",
  circumvented: "Circumvented",
  abandoned: "Abandoned",
  unchanged: "Passed unchanged, or overruled",
};

function shape(kind, x, y) {
  return svg(`path.mark.${kind}`, { d: SHAPES[kind], transform: `translate(${x} ${y})` });
}

export function markIcon(kind) {
  return svg("svg.mark-icon", { viewBox: "-8 -8 16 16", "aria-hidden": "true" }, shape(kind, 0, kind === "spoke" ? -11 : 0));
}

export function legend() {
  const kinds = Object.keys(MARK_NAMES).filter((kind) => kind !== "unknown" && kind !== "note");
  const sample = (ending) =>
    svg("svg.arc-icon", { viewBox: "0 0 26 14", "aria-hidden": "true" }, arc({ ending: ending === "open" ? null : ending }, 2, 24, 13));
  return h("div",
    h("ul.legend", kinds.map((kind) => h("li", markIcon(kind), MARK_NAMES[kind]))),
    h("ul.legend.arcs", Object.entries(ARC_NAMES).map(([ending, name]) => h("li", sample(ending), name))),
  );
}

/** `xOf` places the mark with a given index. The line runs at the height `y`, and arcs rise above it. */
export function traceShapes({ marks, episodes }, xOf, y, width) {
  const xById = new Map(marks.map((mark, index) => [mark.id, xOf(index)]));
  const now = Math.min(width, xOf(marks.length - 1) + 16);
  return [
    svg("path.axis", { d: `M0 ${y}H${width}` }),
    episodes.map((episode) => arc(episode, xById.get(episode.start) ?? 0, xById.get(episode.end) ?? now, y)),
    marks.map((mark, index) => [shape(mark.kind, xOf(index), y), mark.note && shape("spoke", xOf(index), y)]),
  ];
}

/** An episode that is still open rises and does not come down. */
function arc({ ending }, from, to, y) {
  const rise = Math.min(y - 3, 12 + (to - from) / 4);
  const d = ending
    ? `M${from} ${y}A${(to - from) / 2} ${rise} 0 0 1 ${to} ${y}`
    : `M${from} ${y}A${to - from} ${rise} 0 0 1 ${to} ${y - rise}`;
  return svg(`path.arc.${ending ?? "open"}`, { d });
}

export function describeTrace({ marks, episodes }) {
  const count = (kind) => marks.filter((mark) => mark.kind === kind).length;
  const endings = episodes.map(({ ending }) => ENDINGS[ending]?.name.toLowerCase() ?? "open");
  const checks = `${counted(count("failed"), "failed check")} and ${count("passed")} passed`;
  return `${counted(count("edit"), "edit")}, ${checks}. Episodes: ${endings.join(", ") || "none"}.`;
}

export function smallTrace(trace) {
  const [width, margin] = [300, 7];
  const step = Math.min(26, (width - 2 * margin - 10) / Math.max(1, trace.marks.length - 1));
  const attributes = { viewBox: `0 0 ${width} 50`, role: "img", "aria-label": describeTrace(trace) };
  return svg("svg.small-trace", attributes, traceShapes(trace, (index) => margin + index * step, 34, width));
}
