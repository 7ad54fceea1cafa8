// Suggestions that await a decision, and what retention would do.

import { get, link, send } from "../api.js";
import { h, update } from "../dom.js";
import { counted, percent } from "../format.js";
import { action, button, field, prose } from "./common.js";
import { pagedList } from "./paged-list.js";

const IMMUNITIES = {
  tag: "tagged to keep",
  decision: "a decision",
  text: "marked in its text",
  ticket: "its ticket is open",
  reads: "read often",
};
const DUE_SHOWN = 8;
const MOST_SUGGESTIONS = 1000;

const entryLink = (entry, note) =>
  h("li.wrap", h("a", { href: link("memory", entry.id) }, entry.title), note && h("span.when", ` ${note}`));

export function suggestions(onDecided) {
  async function load({ cursor = 0, limit }) {
    const end = cursor + limit;
    const { suggestions: pending } = await get("/api/memory/suggestions", { limit: Math.min(end + 1, MOST_SUGGESTIONS) });
    return { rows: pending.slice(cursor, end).map((item) => suggestion(item, onDecided)), next: pending.length > end ? end : null };
  }

  const none = () => h("p.row.soft", "None. Entries that look alike are offered here for linking.");
  return pagedList(load, none, { key: "suggestions", step: 6 });
}

function suggestion({ id, kind, score, entries }, onDecided) {
  const outcome = h("div");
  const [title, content] = [h("input", { required: true }), h("textarea", { rows: 3, required: true })];
  const decide = (status) => action(outcome, async () => {
    await send("POST", `/api/memory/suggestions/${id}`, { status, title: title.value, content: content.value });
    await onDecided();
  });
  const question = kind === "link" ? "Link these entries?" : "Sum these up as one pattern?";
  return h("li.row", h("form.stack", { onsubmit: decide("accepted"), "data-suggestion": id },
    h("p.spread", h("b", question), h("span.when", `${percent(score)} alike`)),
    h("ul.bullets", entries.map((entry) => entryLink(entry))),
    kind !== "link" && [field("The pattern's title", title), field("What they teach", content)],
    h("p.actions", h("button", "Accept"), button("Reject", decide("rejected"))),
    outcome,
  ));
}

export function retention() {
  const node = h(".stack");
  let drawn;

  async function refresh() {
    const { archive, purge, immune } = await get("/api/memory/retention");
    const plan = JSON.stringify([archive, purge, immune]);
    if (plan === drawn) return; // so that a list that was opened stays open
    drawn = plan;
    const groups = [due(archive, "would be archived"), due(purge, "would be purged"), due(immune, "would be kept, though old")];
    update(node, groups.some(Boolean)
      ? [groups, h("p.when", prose("Nothing has changed yet. `metaygn memory retention run` archives what is due."))]
      : h("p.soft", "Nothing is due. An entry is archived after long going unread, and can be restored."));
  }

  return { node, refresh };
}

function due(entries, fate) {
  const list = (some) => h("ul.bullets", some.map((entry) => entryLink(entry, IMMUNITIES[entry.immunity])));
  const others = entries.slice(DUE_SHOWN);
  const rest = h("details", h("summary", `and ${others.length} more`));
  rest.addEventListener("toggle", () => rest.append(list(others)), { once: true });
  return entries.length > 0 && [
    h("b", `${counted(entries.length, "entry", "entries")} ${fate}`),
    list(entries.slice(0, DUE_SHOWN)),
    others.length > 0 && rest,
  ];
}
