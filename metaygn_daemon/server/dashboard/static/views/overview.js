// Is each agent working, stuck, waiting or done with proof?

import { get, link } from "../api.js";
import { h, update } from "../dom.js";
import { ago, capital, clientName, joined, projectName } from "../format.js";
import { attention } from "../parts/attention.js";
import { originTags, empty, notice, prose, section } from "../parts/common.js";
import { period } from "../parts/period.js";
import { lastCheck, sessionRow, stateLabel } from "../parts/standing.js";
import { results, vitals } from "../parts/tally.js";
import { legend, smallTrace } from "../parts/trace.js";
import { STATES, noteName } from "../words.js";

const SMALL_NUMBERS = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];
const SECONDS_OF_HEARING = 15 * 60;
const SHARE_OF_TIME_ON_TALLY = 0.1; // a busy month takes a while to add up
const MS_BETWEEN_LOOKS_AT_SETTINGS = 15_000;

export function overview({ query }) {
  const { days, name, picker } = period("", query, 1);
  const [warnings, heading, agents, key] = [h(".stack"), h("h1.headline"), h("ul.rows"), h("div")];
  const [figures, latest, earlier] = [h("div"), h("ul.rows"), h("ul.rows")];
  const below = h(".sections", { hidden: true },
    section(`The last ${name}`, picker, figures),
    h(".columns",
      section("Latest interventions", null, latest),
      section("Earlier sessions", h("a", { href: link("sessions") }, "All sessions"), earlier),
    ),
  );
  let clients, tally;
  let tallyDueAt = 0;
  let lookedAt = -Infinity;

  async function refresh() {
    const now = await get("/api/dashboard/overview");
    attention(now);
    update(heading, headline(now.counts));
    update(agents,
      now.current.map(agent),
      now.more_open > 0 && h("li", h("a.row.soft", { href: link("sessions") }, `${now.more_open} more open, none of them held up. See them all.`)),
      !now.current.length && h("li", nobody(now)),
    );
    update(key, now.current.length > 0 && legend());
    update(earlier, now.earlier.map(sessionRow), !now.earlier.length && none("None yet."));

    if (performance.now() >= tallyDueAt) {
      const began = performance.now();
      tally = await get("/api/dashboard/tally", { days });
      tallyDueAt = began + (performance.now() - began) / SHARE_OF_TIME_ON_TALLY;
    }
    update(figures, results(tally, days), vitals(now, tally));
    update(latest, tally.latest.map(intervention), !tally.latest.length && none("MetaYGN has had nothing to say."));
    below.hidden = false;

    if (performance.now() - lookedAt > MS_BETWEEN_LOOKS_AT_SETTINGS) {
      clients = (await get("/api/dashboard/clients")).installed;
      lookedAt = performance.now();
    }
    update(warnings, problems(now, clients));
  }

  const node = h(".sections", warnings, h("section", heading, agents, key), below);
  return { title: "Overview", node, refresh, follows: () => true, setsAttention: true, leadsToReviews: true };
}

const none = (text) => h("li.row.soft", text);

function problems(now, clients) {
  const { current, stage_faults: faults, storage_fault: storage, storage_trouble: trouble, guard_enabled: guarded } = now;
  // Hooks that somebody wrote by hand are not recognised, but their events arrive.
  const heard = current.some(({ demo, last_seen: seen }) => !demo && Date.now() / 1000 - seen < SECONDS_OF_HEARING);
  return [
    trouble && notice("bad", h("b", "MetaYGN has a problem:"), ` ${trouble}. `, prose("Run `metaygn doctor`.")),
    storage && notice("bad", h("b", "Events are not being saved"), ` (${storage}). `, prose("Run `metaygn doctor`.")),
    Object.entries(faults).map(([stage, count]) =>
      notice("bad", h("b", `The ${stage} stage is failing.`), prose(` It was skipped ${count}×. Run \`metaygn doctor\`.`)),
    ),
    !clients.length && !heard &&
      notice("warn", h("b", "No agent has MetaYGN's hooks,"), prose(" so nothing is supervised. Run `metaygn install`.")),
    !guarded && notice("warn", h("b", "The guard is off,"), prose(" so no command is stopped. See `guard.enabled`.")),
  ];
}

function headline(counts) {
  const groups = Object.entries(STATES)
    .map(([state, words]) => ({ ...words, count: counts[state] }))
    .filter(({ phrase, count }) => phrase && count);
  if (!groups.length) return "No agent is at work.";
  return groups.map(({ phrase, tone, count }, index) => {
    const amount = SMALL_NUMBERS[count] ?? String(count);
    const subject = `${capital(amount)} ${count === 1 ? "agent is" : "agents are"}`;
    const following = groups.length - 1 - index;
    const opening = index === 0 ? subject : following ? amount : `and ${amount}`;
    return [h("span", opening, " ", h(`span.${tone}`, phrase), [".", ""][following] ?? ","), " "];
  });
}

function agent(session) {
  const { standing } = session;
  const about = joined(clientName(session.client), session.task?.type, session.state === "ended" && "session closed");
  return h("li", h("a.row.agent", { href: link("sessions", session.id) },
    h(".agent-state", stateLabel(standing), h("span.when", ago(session.last_seen))),
    h(".agent-work",
      h("p.clip", h("b", projectName(session)), " ", originTags(session), " ", h("span.when", about)),
      h("p.goal", session.subject),
      h("p.reason", standing.reason),
    ),
    h(".agent-proof", smallTrace(session.trace), h("p.clip", lastCheck(session.last_check))),
  ));
}

function nobody({ earlier }) {
  return earlier.length
    ? empty("Nothing has happened lately.", "A session appears here with its agent's next event.")
    : empty("No session yet.", "Start your coding agent, and it appears here. `metaygn demo` shows one now.");
}

function intervention(event) {
  return h("li", h("a.row.session-row", { href: link("sessions", event.session_id, { event: event.id }) },
    h("b.ours", noteName(event.note)),
    h("span.clip", h("b", projectName(event)), " ", h("span.soft", event.about)),
    h("span.when", ago(event.time)),
  ));
}
