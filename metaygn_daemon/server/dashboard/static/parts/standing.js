// How a session stands. Every state has a shape as well as a colour.

import { link } from "../api.js";
import { h, svg } from "../dom.js";
import { ago, capital, clientName, dayAndTime, joined, projectName } from "../format.js";
import { STATES, STATUS_TONES, VERDICTS } from "../words.js";
import { originTags, tag } from "./common.js";

const DISC = "M1 10a9 9 0 1 0 18 0 9 9 0 1 0-18 0";
const RING = "M2 10a8 8 0 1 0 16 0 8 8 0 1 0-16 0";
const GLYPHS = {
  stuck: { solid: "m10-.5 10.5 10.5-10.5 10.5L-.5 10z", cut: "M10 5.5v5M10 14v.1" },
  waiting: { solid: DISC, cut: "M7.7 6.8v6.4M12.3 6.8v6.4" },
  unverified: { line: `${RING}M7.6 8a2.4 2.4 0 1 1 2.4 2.6M10 14v.1` },
  working: { line: RING, solid: "M6 10a4 4 0 1 0 8 0 4 4 0 1 0-8 0" },
  verified: { solid: DISC, cut: "m6 10.3 2.8 2.8L14 7.4" },
  silent: { line: `${RING}M6.5 10h.1M10 10h.1M13.5 10h.1` },
  idle: { line: RING },
  ended: { line: `${RING}M7 10h6` },
};

export function stateLabel({ state, label }) {
  const paths = Object.entries(GLYPHS[state]).map(([kind, d]) => svg(`path.${kind}`, { d }));
  const glyph = svg("svg.glyph", { viewBox: "0 0 20 20", "aria-hidden": "true" }, paths);
  return h(`span.state.${state}.${STATES[state].tone}`, glyph, label);
}

export function lastCheck(check) {
  if (!check) return h("span.check.calm", "No check has run");
  const outdated = check.stale && check.status === "passed";
  const result = check.status === "unknown" ? "unreadable" : check.status;
  const tone = outdated ? "warn" : STATUS_TONES[check.status];
  return h("span.check", h(`b.${tone}`, result, check.stale && ", edited since"), " ", h("code", check.command));
}

export function sessionRow(session) {
  return h("li", h("a.row.session-row", { href: link("sessions", session.id) },
    stateLabel(session.standing),
    h("span.clip", h("b", projectName(session)), " ", originTags(session), " ", h("span.soft", session.subject)),
    h("span.when", ago(session.last_seen)),
  ));
}

/** A session among the results of a search. */
export function foundSession(session) {
  const { match, standing, subject } = session;
  const verdict = VERDICTS[session.verdict];
  const isNews = match && !(match.kind === "prompt" && subject.startsWith(match.text.slice(0, -1)));
  return h("li", h("a.row.found", { href: link("sessions", session.id) },
    h("time.when", dayAndTime(session.last_seen)),
    h("div",
      h("p.goal", subject || "No prompt"),
      h("p.when.clip", joined(projectName(session), clientName(session.client)), " ", originTags(session)),
      isNews && h("p.soft.clip", `${capital(match.kind)}: `, h("code", match.text)),
    ),
    h("p.outcome", tag(verdict.tone, verdict.name), stateLabel(standing)),
  ));
}
