// One signed episode, round by round.

import { get, link } from "../api.js";
import { h, update } from "../dom.js";
import { clientName, clock, compact, day, duration, joined, projectName } from "../format.js";
import { empty, facts, notice, originTags, section, tag } from "../parts/common.js";
import { diff, failures, output, voice } from "../parts/evidence.js";
import { ENDINGS, noteName } from "../words.js";

export function trajectory({ id }) {
  const node = h(".sections");

  async function refresh() {
    const { text, problem } = await get("/api/dashboard/record", { id });
    if (problem) {
      const warning = notice("bad", h("b", "This record does not verify:"), ` ${problem}. Do not rely on what it says.`);
      return update(node, h(".stack", warning, output(text)));
    }
    const record = JSON.parse(text);
    update(node, record.rounds ? page(record) : empty("This record was erased.", "Only its place in the log remains."));
  }

  return { title: "Trajectory", node, refresh };
}

function page(record) {
  const { outcome } = record;
  const ending = ENDINGS[outcome.ending];
  return [
    h("header.page-head.stack",
      h("p.soft", h("b", projectName(record)), " ", originTags(record)),
      h("h1.goal", record.goal ?? "An episode"),
      h("p.verdict-line", tag(ending.tone, ending.name), h("span", ending.meaning)),
      record.replayed && h("p.soft", "It was judged afterwards from a record, so the agent never saw these critiques."),
      facts([
        ["Closed", `${day(record.timestamp)}, ${clock(record.timestamp)}`],
        ["Agent", joined(clientName(record.client), record.model)],
        ["Task", joined(record.task_type, outcome.task_verified ? "ended verified" : "not verified")],
        ["Took", outcome.duration_ms != null && duration(outcome.duration_ms / 1000)],
        ["Tokens", outcome.tokens_consumed && compact(outcome.tokens_consumed)],
        ["Session", h("a", { href: link("sessions", record.session_id) }, "Open its review")],
      ]),
    ),
    section("First attempt", null, step("Did", record.initial_actions.map(deed))),
    record.rounds.map(round),
    h("details", h("summary", "The signed record"), output(JSON.stringify(record, null, 2))),
  ];
}

function round({ error, critique, revision }, index) {
  const printed = h("details", h("summary", "Output"), output(error.output));
  return section(`Round ${index + 1}`, null,
    error.kind === "guard"
      ? step("Stopped", h("code", error.command), h("p.soft", error.output))
      : step("Error", h("code", error.command), failures(error.failures), printed),
    step("Critique", critique ? voice(noteName(critique.kind), critique.text) : h("p.soft", "MetaYGN said nothing.")),
    step("Revision", revision.length ? revision.map(deed) : h("p.soft", "None was made.")),
  );
}

const step = (name, ...content) => h(".step", h("h3", name), h(".stack", ...content));

function deed({ tool, command, paths, diff: change }) {
  return [h("code", command ?? [tool, ...paths].join(" ")), change && diff(change)];
}
