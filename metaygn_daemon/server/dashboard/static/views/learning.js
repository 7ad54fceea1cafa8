// Which coaching is followed by a fix, how sure that is, and the policy in force.

import { get } from "../api.js";
import { h, svg, update } from "../dom.js";
import { capital, counted, joined, percent } from "../format.js";
import { empty, facts, prose, section, tag } from "../parts/common.js";
import { noteName } from "../words.js";

// The plasticity count is 0 at a failure's first showing.
const showings = (count) => `same failure ×${count + 1}`;
const TRAITS = {
  style: ["Critique style", String],
  lock_in_at: ["Recovery brief after", showings],
  escalate_at: ["You are told after", showings],
  observe_weight: ["Weight of “observe”", String],
  isolate_weight: ["Weight of “isolate”", String],
  rethink_weight: ["Weight of “rethink”", String],
};
const NOT_AN_EFFECT =
  "How often the very next attempt cleared the failure, with a 95% interval. It might have done so with no message, so this does not show that coaching helps.";
const SAME_AGAIN =
  "The same messages again, grouped by their wording instead of their kind. Several kinds share a style, and some have none, so the rates differ from those above.";
const OF_THE_EXPERIMENT =
  "Each episode counts once, by its first attempt. Giving up counts as not clearing, and a pass on a bare re-run as clearing. So these rates differ from those below.";
const OF_FITNESS =
  "A coached session's fitness is 1 if it ended proven and 0 if not, less up to 0.3 for its tokens, time and interruptions. It only serves to compare policies.";
const signed = (value, digits = 0) => {
  const size = Math.abs(value).toFixed(digits);
  return `${value < 0 && Number(size) ? "−" : "+"}${size}`;
};

export function learning() {
  const [lead, findings, policy] = [h("p.conclusion"), h(".sections"), h(".sections")];

  async function refresh() {
    const found = await get("/api/learning");
    update(lead, prose(conclusion(found)));
    update(findings,
      section("The effect of critiques", null, experiment(found.experiment, found.settings)),
      rates("Cleared by the next attempt", found.interventions, noteName, NOT_AN_EFFECT),
      found.styles.length > 0 && rates("By critique style", found.styles, capital, SAME_AGAIN),
      found.skills.length > 0 && skills(found.skills),
    );
    update(policy, population(found.population, found.settings), found.teacher.calls > 0 && teacher(found.teacher));
  }

  const node = h("div", h("header.page-head", h("h1", "Learning"), lead), h(".columns.with-aside", findings, policy));
  // The figures add up all of history, so they are read at the slow tick and not at each event.
  return { title: "Learning", node, refresh, follows: (changed) => !changed };
}

function conclusion({ experiment: { coached, withheld, effect, interval }, settings }) {
  const episodes = coached.count + withheld.count;
  if (!interval && !settings.withhold_share) {
    return "Whether coaching helps is not being measured: set `learning.withhold_share = 0.2` to find out.";
  }
  if (!interval) return `It is too early to say whether coaching helps: ${counted(episodes, "episode")} counted so far.`;
  const rates = `${percent(coached.rate)} of failures were cleared at the next attempt with it, and ${percent(withheld.rate)} without`;
  if (interval[0] <= 0 && interval[1] >= 0) return `Coaching has made no clear difference yet: ${rates}, which may be chance.`;
  return `Coaching has ${effect > 0 ? "helped" : "done harm"}: ${rates}.`;
}

/** A dot with its interval. All three are shares of the scale's length. */
function whisker(value, low, high) {
  const at = (share) => `${share * 100}%`;
  return svg("svg.whisker", { "aria-hidden": "true" },
    svg("line.axis", { x1: 0, x2: "100%", y1: 10, y2: 10 }),
    [0, 0.5, 1].map((tick) => svg("line.axis", { x1: at(tick), x2: at(tick), y1: 4, y2: 16 })),
    svg("line.interval", { x1: at(low), x2: at(high), y1: 10, y2: 10 }),
    svg("circle", { cx: at(value), cy: 10, r: 4.5 }),
  );
}

function rateRow(name, detail, { count, successes, rate, interval }, remark) {
  return h("li.row.rate",
    h("p.wrap", h("b", name), h("span.when", joined(detail, `${successes} of ${count}`))),
    interval
      ? [whisker(rate, ...interval), h("p", h("b", percent(rate)), h("span.when", interval.map(percent).join(" to ")))]
      : h("span.when", "Too little data"),
    remark && h("span.when.remark", remark),
  );
}

function rates(title, groups, nameOf, meaning) {
  const rows = groups.map(({ name, model, cleared }) => rateRow(nameOf(name), model, cleared));
  return rows.length
    ? section(title, h("span.when", "Rates, not effects"), h("p.soft", meaning), h("ul.rows", rows))
    : section(title, null, empty("Nothing to count yet.", "Figures appear once agents have made attempts after a critique."));
}

function experiment({ coached, withheld, effect, interval }, { withhold_share: share }) {
  if (!coached.count && !withheld.count) {
    return share
      ? empty("Measuring.", `By chance, ${percent(share)} of episodes get no critique. None has been counted yet.`)
      : empty("Not measured.", "Set `learning.withhold_share`, for instance to 0.2. Chance then decides which episodes get no critique, and the difference is the effect.");
  }
  const points = (difference) => signed(difference * 100);
  const caveat = interval && interval[0] <= 0 && interval[1] >= 0 && " That does not rule out no effect.";
  return h(".stack",
    interval
      ? h(".figure",
          h("b", points(effect), h("small", " points")),
          h("span.soft", `in the share of failures cleared, between ${interval.map(points).join(" and ")}.`, caveat),
        )
      : h("p.soft", "Too few episodes so far to state a difference."),
    h("ul.rows", rateRow("Coached", null, coached), rateRow("Critique withheld", null, withheld)),
    h("p.when", OF_THE_EXPERIMENT),
  );
}

function skills(groups) {
  const rows = groups.map(({ skill, context, runs, movement, next_check_passed: rate }) => {
    const moved = Object.entries(movement).map(([name, change]) => `${name} ${signed(change, 2)}`).join(", ");
    return rateRow(skill, context !== "unknown" && `${context} context`, rate, `Mean change in ${counted(runs, "run")}: ${moved}`);
  });
  return section("Next check passed, after a skill", h("span.when", "A correlation"), h("ul.rows", rows));
}

function fitness({ count, mean }) {
  return count ? `${mean.toFixed(2)} over ${counted(count, "session")}` : "no session yet";
}

function population({ default: current, challengers, frozen }, { evolve }) {
  const traits = (policy) => Object.entries(TRAITS).map(([key, [name, say]]) => [name, say(policy[key])]);
  const usual = new Map(traits(current));
  const challenger = ({ policy, fitness: own, control }) =>
    h("li.row",
      h("b", traits(policy).filter(([name, value]) => value !== usual.get(name)).map((trait) => trait.join(": ")).join(", ")),
      h("p.when", `Fitness: ${fitness(own)}. The current policy meanwhile: ${fitness(control)}.`),
    );
  const none =
    (!evolve && "None while `learning.evolve` is off.") ||
    (frozen && "None while the policy is frozen. Undo that with `metaygn policy freeze --off`.") ||
    (!challengers.length && "None yet. They are tried once the current policy has coached enough sessions.");
  return [
    section("Current policy", frozen && tag("calm", "Frozen"),
      h(".ledger", facts([...usual])),
    ),
    section("Variations on trial", null,
      none ? h("p.soft", prose(none)) : h(".stack", h("p.when", OF_FITNESS), h("ul.rows", challengers.map(challenger))),
    ),
  ];
}

function teacher({ usd, calls, unused, last_problem: problem }) {
  return section("Model teacher", null, h(".ledger", facts([
    ["Spent", `$${usd.toFixed(4)} on ${counted(calls, "call")}`],
    ["Template stood in", unused > 0 && `${unused}×, last because ${problem}`],
  ])));
}
