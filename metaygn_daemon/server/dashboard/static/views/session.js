// One session: whether to trust it, then how it got there.

import { remember } from "../address.js";
import { get, link } from "../api.js";
import { h, update } from "../dom.js";
import { ago, clientName, compact, day, duration, joined, number, percent, projectName } from "../format.js";
import { setTitle } from "../parts/attention.js";
import { button, facts, originTags, section } from "../parts/common.js";
import { review } from "../parts/review.js";
import { sessionChart } from "../parts/session-chart.js";
import { stateLabel } from "../parts/standing.js";
import { timeline } from "../parts/timeline.js";

const TOLD_BY_THE_VERDICT = ["verified", "unverified"];

export function session({ id, query }) {
  const [head, events, chart] = [h("header.page-head.stack"), timeline(id), sessionChart(pick)];
  const reviewed = review(id, () => found);
  const signed = h("a", { href: link("trajectories", null, { session: id }) }, "Signed episodes");
  const course = section("How it went", signed, chart.node);
  const story = section("Timeline, newest first", events.filter, events.node);
  const node = h(".sections", head, reviewed.node, course, story);
  let wanted = Number(query.event);
  let found;
  course.hidden = story.hidden = true;

  function pick(event) {
    remember({ event });
    events.reveal(event);
  }

  async function refresh() {
    found = await get("/api/dashboard/session", { id });
    setTitle(`${projectName(found)}: ${found.standing.label}`, node);
    update(head, heading(found, () => (course.hidden ? story : course).scrollIntoView()));
    await reviewed.refresh();
    course.hidden = !found.trace.marks.length;
    story.hidden = false;
    chart.draw(found);
    await events.refresh();
    if (wanted) await events.reveal(wanted);
    wanted = null;
  }

  return { title: "Session", node, refresh, follows: (changed) => changed?.includes(id) ?? true };
}

function heading(session, toTimeline) {
  const { standing, fatigue, started_at: started, last_seen: seen } = session;
  return [
    h("p.spread",
      h("span.soft.wrap", h("b", projectName(session)), " ", originTags(session), " ", h("code", session.project)),
      button("Go to the timeline", toTimeline, "link"),
    ),
    h("h1.goal", session.subject || "No prompt yet"),
    !TOLD_BY_THE_VERDICT.includes(standing.state) && h("p.verdict-line", stateLabel(standing), h("span", standing.reason)),
    facts([
      ["Agent", joined(clientName(session.client), session.model)],
      ["Last seen", joined(day(seen), ago(seen), started && `ran ${duration(Math.max(0, seen - started))}`)],
      ["Events", number(session.event_count)],
      ["Tokens", session.tokens && compact(session.tokens)],
      ["Teacher", session.teacher_usd ? `$${session.teacher_usd.toFixed(4)}` : null],
      ["Your fatigue", fatigue.high_friction && `${percent(Math.min(1, fatigue.score))}, so the guard is stricter`],
      ["Calibration", session.calibration.overconfident && "overconfident"],
    ]),
  ];
}
