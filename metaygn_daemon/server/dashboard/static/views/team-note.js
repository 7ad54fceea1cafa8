// Reading a teammate's note.

import { get } from "../api.js";
import { h } from "../dom.js";
import { day } from "../format.js";
import { facts, notice } from "../parts/common.js";

export const TEAM_PREFIX = "team:";

export function teamNote({ id }) {
  const node = h(".sections.reading");

  async function refresh() {
    const note = await get(`/api/team/notes/${encodeURIComponent(id.slice(TEAM_PREFIX.length))}`);
    node.replaceChildren(
      h("header.page-head.stack",
        h("h1.wrap", note.title),
        facts([["Author", note.author], ["Project", note.project], ["Type", note.type], ["Added", day(note.created_at)], ["Tags", note.tags.join(", ")]]),
        notice("calm", "A teammate shared this, and nobody has checked it. Only its author can change it."),
      ),
      h("p.document", note.content),
    );
  }

  return { title: "Team note", node, refresh, follows: () => false };
}
