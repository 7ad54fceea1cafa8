// What the guard stopped, letting one call through, and trying a command on it.

import { get, link, send } from "../api.js";
import { h, svg, update } from "../dom.js";
import { ago, capital, clock, counted, joined, number, projectName } from "../format.js";
import { action, empty, facts, field, notice, originTags, pageHead, prose, section, tag } from "../parts/common.js";
import { confirmThen } from "../parts/dialog.js";
import { pagedList } from "../parts/paged-list.js";
import { period } from "../parts/period.js";
import { noteName } from "../words.js";

const TONES = { deny: "bad", ask: "warn" };

export function guard({ query }) {
  const { days, name, picker } = period("guard", query, 7);
  const rules = h("ul.rows");
  const calls = pagedList(load, () => empty("Nothing was stopped.", "A call that would destroy work appears here, with the reason."));

  async function load(page) {
    const found = await get("/api/dashboard/stops", { days, rule: query.rule, ...page });
    update(rules,
      found.rules.map((rule) => ruleRow(rule, found.rules[0].count, days, query.rule)),
      !found.rules.length && h("li.row.soft", `No rule has stopped real work in ${name}.`),
    );
    return { rows: found.calls.map((call) => stoppedCall(call, calls.refresh)), next: found.next };
  }

  const all = query.rule && h("a", { href: link("guard", null, { days }) }, "Show every rule");
  const node = h("div",
    pageHead("Guard", "It stops calls that would destroy work or leak a secret. It never approves one for you."),
    h(".columns.with-aside",
      section(query.rule ? `Stopped by ${query.rule}` : "Recent stops", all, calls.node),
      h(".sections", section("Try a command", null, tester()), section("By rule", picker, rules)),
    ),
  );
  return { title: "Guard", node, refresh: calls.refresh, follows: () => true };
}

function ruleRow({ rule, count, summary }, most, days, chosen) {
  return h("li", h("a.row.rule", { href: link("guard", null, { days, rule }), "aria-current": rule === chosen && "true" },
    h("code", rule),
    svg("svg.bar", { "aria-hidden": "true" }, svg("rect", { width: `${(100 * count) / most}%`, height: "100%", rx: 2 })),
    h("b", number(count)),
    h("span.when", summary),
  ));
}

function stoppedCall(call, onChange) {
  const { code, details } = call;
  const isAllowed = call.allowed_until > Date.now() / 1000;
  const post = (path) => () => send("POST", path, { code }).then(onChange);
  const allow = () => confirmThen("Let this call through, once?", inFull(call), "Allow it", post("/api/guard/allow-once"));
  const withdraw = () => confirmThen("Withdraw the allowance?", inFull(call), "Withdraw it", post("/api/dashboard/withdraw"));
  const control = (label, onclick) => h("button", { type: "button", "data-key": code, onclick }, label);
  const fate = call.ran ? tag("calm", "Approved, and ran") : tag(TONES[call.verdict], noteName(call.verdict));
  const isOffered = call.may_allow && !isAllowed;
  return h("li.row.stack",
    h("p.spread",
      h("span", fate, " ", originTags(call)),
      h("a.when", { href: link("sessions", call.session_id) }, joined(projectName(call), ago(call.time))),
    ),
    h("pre.output", details.whole ?? call.call),
    objections(details),
    isOffered && (details.whole ? control("Allow once", allow) : h("p.when", "Only part of this call was kept, so it cannot be approved here.")),
    isAllowed && [
      notice("good", `Allowed once, until ${clock(call.allowed_until)}. Ask the agent to try the same call again.`),
      control("Withdraw", withdraw),
    ],
  );
}

function objections(details) {
  return details.objections.map(({ rule, reason }) => h("p.soft.wrap", h("b", h("code", rule)), h("br"), prose(reason)));
}

function inFull({ call, details }) {
  return [h("pre.output.whole", details.whole ?? call), facts([["In the folder", h("code", details.folder)]]), objections(details)];
}

function judgement({ enabled, objections: found, saved, folder, folder_exists: exists }) {
  if (!enabled) return notice("warn", h("b", "The guard is off,"), prose(" so nothing was judged and nothing would be stopped. See `guard.enabled`."));
  const copies = saved.length > 0 && ` A copy of ${counted(saved.length, "uncommitted file")} would be saved first.`;
  return [
    !found.length && notice("good", h("b", "No objection."), copies, " Your agent's own permissions still apply."),
    found.map(({ verdict, rule, reason }) => notice(TONES[verdict], h("b", capital(verdict)), " ", h("code", rule), h("br"), prose(reason))),
    h("p.when.wrap", "Judged in ", h("code", folder), exists ? "." : ", which does not exist here, so no file was looked at."),
  ];
}

function tester() {
  const command = h("textarea.code", { rows: 2, required: true, spellcheck: "false", placeholder: "git push --force" });
  const folder = h("input.code", { spellcheck: "false", placeholder: "The latest session's project" });
  const outcome = h(".stack");
  const trial = () => ({ command: command.value, cwd: folder.value });
  const onsubmit = action(outcome, async () => {
    const asked = trial();
    const answer = await send("POST", "/api/dashboard/check", asked);
    return JSON.stringify(asked) === JSON.stringify(trial()) && judgement(answer);
  });
  const submit = h("p.actions", h("button.primary", "Check"), h("span.when", "Nothing is run."));
  const form = h("form.stack", { onsubmit, oninput: () => update(outcome) }, field("Command", command), field("In the folder", folder), submit, outcome);
  command.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  return form;
}
