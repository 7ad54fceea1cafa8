// What the guard stopped, letting one call through, and trying a command on it.

import { get, link, send } from "../api.js";
import { h, svg, update } from "../dom.js";
import { ago, capital, clock, counted, joined, number, projectName } from "../format.js";
import { action, confirmed, demoTag, empty, field, notice, pageHead, prose, section, tag } from "../parts/common.js";
import { period } from "../parts/period.js";
import { noteName } from "../words.js";

const SECONDS_ON_OFFER = 86400; // after that, no agent is about to try again
const TONES = { deny: "bad", ask: "warn" };

export function guard({ query }) {
  const { days, name, picker } = period("guard", query, 7);
  const [rules, calls, outcome] = [h("ul.rows"), h("ul.rows"), h("div")];

  async function refresh() {
    const found = await get("/api/dashboard/stops", { days, rule: query.rule });
    update(rules,
      found.rules.map((rule) => ruleRow(rule, found.rules[0].count, days, query.rule)),
      !found.rules.length && h("li.row.soft", `No rule has stopped real work in ${name}.`),
    );
    update(calls,
      found.calls.map((call) => stoppedCall(call, allow)),
      !found.calls.length && h("li", empty("Nothing was stopped.", "A call that would destroy work appears here, with the reason.")),
    );
  }

  const allow = ({ code, call, reason }) => action(outcome, async () => {
    const detail = [h("pre.output", call), h("p.soft.wrap", prose(reason))];
    if (!(await confirmed("Let this call through, once?", detail, "Allow it"))) return;
    await send("POST", "/api/guard/allow-once", { code });
    await refresh();
  });

  const all = query.rule && h("a", { href: link("guard", null, { days }) }, "Show every rule");
  const node = h("div",
    pageHead("Guard", "It stops calls that would destroy work or leak a secret. It never approves one for you."),
    h(".columns.with-aside",
      section(query.rule ? `Stopped by ${query.rule}` : "Recent stops", all, outcome, calls),
      h(".sections", section("Try a command", null, tester()), section("By rule", picker, rules)),
    ),
  );
  return { title: "Guard", node, refresh, follows: () => true };
}

function ruleRow({ rule, count, summary }, most, days, chosen) {
  return h("li", h("a.row.rule", { href: link("guard", null, { days, rule }), "aria-current": rule === chosen && "true" },
    h("code", rule),
    svg("svg.bar", { "aria-hidden": "true" }, svg("rect", { width: `${(100 * count) / most}%`, height: "100%", rx: 2 })),
    h("b", number(count)),
    h("span.when", summary),
  ));
}

function stoppedCall(call, allow) {
  const left = call.allowed_until - Date.now() / 1000;
  const recent = Date.now() / 1000 - call.time < SECONDS_ON_OFFER;
  // An agent may never allow its own calls, whatever anybody has clicked.
  const offer = recent && !call.demo && call.rule !== "metaygn.allow-once";
  return h("li.row.stack",
    h("p.spread",
      h("span", tag(TONES[call.verdict], noteName(call.verdict)), " ", h("code", call.rule), " ", demoTag(call)),
      h("a.when", { href: link("sessions", call.session_id) }, joined(projectName(call), ago(call.time))),
    ),
    h("pre.output", call.call),
    h(".spread",
      h("p.soft.wrap", prose(call.reason)),
      offer && left <= 0 && h("button", { type: "button", "data-key": call.code, onclick: allow(call) }, "Allow once"),
    ),
    left > 0 && notice("good", `Allowed once, until ${clock(call.allowed_until)}. Ask the agent to try the same call again.`),
  );
}

function tester() {
  const command = h("textarea.code", { rows: 2, required: true, spellcheck: "false", placeholder: "git push --force" });
  const folder = h("input.code", { spellcheck: "false", placeholder: "~/project" });
  const outcome = h(".stack");
  const onsubmit = action(outcome, async () => {
    const { objections, saved } = await send("POST", "/api/dashboard/check", { command: command.value, cwd: folder.value });
    if (!objections.length) {
      const copies = saved.length > 0 && ` A copy of ${counted(saved.length, "uncommitted file")} would be saved first.`;
      return notice("good", h("b", "No objection."), copies, " Your agent's own permissions still apply.");
    }
    return objections.map(({ verdict, rule, reason }) =>
      notice(TONES[verdict], h("b", capital(verdict)), " ", h("code", rule), h("br"), prose(reason)),
    );
  });
  const submit = h("p.actions", h("button.primary", "Check"), h("span.when", "Nothing is run."));
  const form = h("form.stack", { onsubmit }, field("Command", command), field("In the folder", folder), submit, outcome);
  command.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  return form;
}
