// Searching the memory, and its upkeep.

import { get, link } from "../api.js";
import { h, update } from "../dom.js";
import { counted, day, joined, projectName } from "../format.js";
import { choices, empty, notice, pageHead, prose, section, tag } from "../parts/common.js";
import { lessons } from "../parts/lessons.js";
import { retention, suggestions } from "../parts/memory-upkeep.js";
import { pagedList } from "../parts/paged-list.js";

const MOST_MATCHES = 100;

export function memory({ query }) {
  const words = query.q?.trim() ?? "";
  const ofTeam = Boolean(query.team);
  const [scope, remark] = [h("div", { hidden: true }), h("div")];
  const box = h("input", {
    type: "search",
    value: words,
    autofocus: Boolean(words),
    placeholder: "Error, file or question",
    "aria-label": "Search the memory",
  });
  const list = pagedList(words ? search : browse, nothing);
  const [learnt, suggested, due] = [lessons(refresh), suggestions(refresh), retention()];

  function nothing() {
    if (words) return empty("Nothing matches.", "Try fewer words, or the name of a file or an error.");
    if (ofTeam) return empty("Search the team's lessons and notes.", "They are on the team's server, so they are not listed here.");
    return empty("The memory is empty.", "Agents save what they learn through `metaygn mcp`. You can too, with `metaygn memory add`.");
  }

  async function offerTeam() {
    const { team } = await get("/api/status");
    scope.hidden = !(team || ofTeam);
    update(scope, choices("Where to search", [
      ["This machine", link("memory", null, { q: words }), !ofTeam],
      ["Team", link("memory", null, { q: words, team: 1 }), ofTeam],
    ]));
  }

  async function search({ cursor = 0, limit }) {
    const end = cursor + limit;
    const { results, notice: caveat } = await get(ofTeam ? "/api/team/search" : "/api/memory/search", { q: words.slice(0, 500), limit: Math.min(end + 1, MOST_MATCHES) });
    update(remark,
      caveat && notice("calm", prose(caveat)),
      results.length === MOST_MATCHES && notice("calm", `These are the best ${MOST_MATCHES}. Add a word to find others.`),
    );
    return { rows: results.slice(cursor, end).map(row), next: results.length > end ? end : null };
  }

  async function browse(part) {
    if (ofTeam) return { rows: [] };
    const page = await get("/api/memory", part);
    return { rows: page.entries.map(row), next: page.next };
  }

  function refresh() {
    return Promise.all([offerTeam(), list.refresh(), learnt.refresh(), suggested.refresh(), due.refresh()]);
  }

  function onsubmit(event) {
    event.preventDefault();
    location.hash = link("memory", null, { q: box.value.trim(), team: query.team });
  }

  const node = h("div",
    pageHead("Memory", "What you and your agents have learnt, across sessions and projects."),
    h(".columns.with-aside",
      section(words || ofTeam ? "Best matches" : "Entries, last added first", null,
        h(".stack", scope, h("form.search", { role: "search", onsubmit }, box, h("button.primary", "Search")), remark, list.node),
      ),
      h(".sections", section("Lessons", null, learnt.node), section("Suggestions", null, suggested.node), section("Retention preview", null, due.node)),
    ),
  );
  return { title: "Memory", node, refresh, follows: (changed) => !changed };
}

function row(entry) {
  const about = joined(entry.author && `By ${entry.author}`, entry.project && projectName(entry), day(entry.created_at), entry.reads && counted(entry.reads, "read"));
  return h("li", h("a.row", { href: link("memory", entry.id) },
    h("p.entry-title.wrap", entry.title),
    entry.snippet && h("p.soft.wrap", entry.author ? h("q", entry.snippet) : entry.snippet),
    h("p.when", tag("calm", entry.type), " ", entry.zone === "archived" && [tag("warn", "Archived"), " "], about),
  ));
}
