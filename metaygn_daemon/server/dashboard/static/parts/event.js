// One event of a timeline: what happened, what MetaYGN said, and on request how it decided.

import { h } from "../dom.js";
import { capital, clock, day, joined } from "../format.js";
import { STATUS_TONES, noteName } from "../words.js";
import { tag } from "./common.js";
import { diff, failures, voice } from "./evidence.js";
import { explanation } from "./reasons.js";
import { markIcon } from "./trace.js";

const PAUSES = { interrupt: "Interrupted", error: "The request to its model failed" };

export function eventRow(event) {
  const { entry } = event;
  const { mark, title, subject, body } = summarise(event);
  const said = messages(entry.verdict);
  const details = h("details", h("summary",
    h("b", title),
    h("span.subject", subject, entry.agent_id && [" ", tag("calm", "Subagent")]),
    h("span.why", "Why"),
  ));
  details.addEventListener("toggle", () => details.append(explanation(entry)), { once: true });
  const routine = !mark && !said.length;
  return h(`li.event.${routine ? "routine" : ""}`, { id: `event-${event.id}` },
    h("time", { title: day(event.time) }, clock(event.time)),
    markIcon(mark ?? "note"),
    h(".event-body", details, body, said),
  );
}

function summarise({ kind, entry }) {
  const { verdict, text } = entry;
  const call = entry.calls?.at(-1);
  if (kind === "prompt") return { mark: "prompt", title: "You asked", body: h("p.said.prompt", text) };
  if (kind === "stop") {
    const refused = verdict.interventions?.some((item) => item.kind === "false-claim" && item.text);
    const body = text && h("p.said", text);
    return refused ? { mark: "refused", title: "Claim refused", body } : { mark: "stop", title: "Turn ended", body };
  }
  if (kind === "waiting") {
    const title = PAUSES[entry.pause];
    return title ? { mark: "note", title, body: text && h("p.said", text) } : { title: "Asked for your permission" };
  }
  if (!call) return { title: capital(kind.replace("-", " ")), subject: h("span.soft", entry.event) };
  const { action } = call;
  const subject = h("code", action.command ?? action.paths?.join(" ") ?? action.tool);
  const diffs = entry.calls.map((each) => !each.failed && each.action.diff && diff(each.action.diff));
  if (verdict.guard) return { mark: "stopped", title: "Call stopped", subject };
  if (verdict.check) return { ...summariseCheck(verdict.check, subject), body: [diffs, failures(verdict.check.failures, verdict.check.failed_count)] };
  if (verdict.approved) return { mark: "approved", title: "Approved, and ran", subject, body: diffs };
  if (kind === "tool-call") return { title: "About to run", subject };
  if (call.failed) return { mark: "note", title: "Call failed", subject };
  return action.paths ? { mark: "edit", title: "Edited", subject, body: diffs } : { title: "Ran", subject };
}

function summariseCheck({ kind, status, failed_count: failed, passed_count: passed, hidden }, command) {
  const title = `${capital(kind)} ${status === "unknown" ? "unreadable" : status}`;
  const counts = joined(failed && `${failed} failed`, passed && `${passed} passed`, hidden && "exit status 0");
  return { mark: status, title: h(`span.${STATUS_TONES[status]}`, title), subject: [command, " ", h("span.soft", counts)] };
}

function messages({ guard, interventions = [], warning }) {
  return [
    guard && voice(joined(noteName(guard.verdict), guard.rule), guard.reason),
    ...interventions.map(({ kind, text, notice }) => voice(noteName(kind), text || notice)),
    warning && voice("Fault in MetaYGN", warning),
  ].filter(Boolean);
}
