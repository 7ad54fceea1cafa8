// Reading, editing and deleting one entry.

import { get, link, send } from "../api.js";
import { h, update } from "../dom.js";
import { day, projectName } from "../format.js";
import { action, button, facts, field, notice, section } from "../parts/common.js";
import { confirmThen } from "../parts/dialog.js";
import { TEAM_PREFIX, teamNote } from "./team-note.js";

const TYPES = ["bug", "pattern", "decision", "pitfall", "config", "reference", "snippet", "til"];
const REDACTED = "[REDACTED]";

export function memoryEntry({ id }) {
  if (id.startsWith(TEAM_PREFIX)) return teamNote({ id });
  const path = `/api/memory/${encodeURIComponent(id)}`;
  const node = h(".sections.reading");
  // What is typed is kept until it is saved or cancelled, with the version of the entry that it began from.
  const draftKey = `draft ${id}`;

  // A peek, since a person's look should not count as the use that keeps an entry from being archived.
  const load = () => get(path, { peek: true });

  async function refresh() {
    const [entry, draft] = [await load(), JSON.parse(sessionStorage.getItem(draftKey))];
    if (draft) edit(entry, draft);
    else read(entry);
  }

  function read(entry, ...remarks) {
    const outcome = h(".stack", remarks);
    const remove = () => confirmThen("Delete this entry for good?", h("p.soft.wrap", entry.title), "Delete it", async () => {
      await send("DELETE", path);
      location.replace(link("memory"));
    });
    const restore = action(outcome, () => send("POST", `${path}/restore`).then(refresh));

    node.replaceChildren(
      h("header.page-head.stack",
        h("h1.wrap", entry.title),
        about(entry),
        h("p.actions",
          button("Edit", () => edit(entry)),
          entry.zone === "archived" && button("Restore", restore),
          button("Delete", remove),
        ),
        outcome,
      ),
      h("p.document", entry.content),
    );
    if (entry.context) node.append(section("Context", null, h("p.document", entry.context)));
    if (entry.linked.length) node.append(section("Links", null, h("ul.rows", entry.linked.map(linkRow))));
  }

  function linkRow(other) {
    const outcome = h("div");
    const unlink = action(outcome, async () => {
      const { links, version } = await load();
      await send("PATCH", path, { links: links.filter((each) => each !== other.id), version });
      await refresh();
    });
    const remove = h("button.small", { type: "button", "aria-label": `Remove the link to ${other.title}`, onclick: unlink }, "Remove");
    return h("li", h(".row.spread", h("a.wrap", { href: link("memory", other.id) }, other.title), remove), outcome);
  }

  function edit(entry, draft) {
    const controls = {
      title: h("input", { value: entry.title, required: true }),
      type: h("select", TYPES.map((type) => h("option", { selected: type === entry.type }, type))),
      tags: h("input", { value: entry.tags.join(", ") }),
      content: Object.assign(h("textarea", { rows: 14, required: true }), { value: entry.content }),
      context: Object.assign(h("textarea", { rows: 3 }), { value: entry.context }),
    };
    // A form normalises line ends, so only what the person changed is sent.
    const values = () => Object.entries(controls).map(([name, control]) => [name, control.value]);
    const before = Object.fromEntries(values());
    const typed = () => Object.fromEntries(values().filter(([name, value]) => value !== before[name]));
    const [outcome, save] = [h(".stack"), h("button.primary", "Save")];
    let version = draft?.version ?? entry.version;

    async function submit() {
      const changes = typed();
      if ("tags" in changes) changes.tags = changes.tags.split(",").map((tag) => tag.trim()).filter(Boolean);
      try {
        if (Object.keys(changes).length) await send("PATCH", path, { ...changes, version });
      } catch (error) {
        if (error.status !== 409) throw error;
        const newer = await load();
        version = newer.version;
        update(save, "Save over it");
        return conflict(newer, Object.keys(changes));
      }
      sessionStorage.removeItem(draftKey);
      const saved = await load();
      read(saved, ...alterations(changes, saved));
      scrollTo(0, 0);
    }

    function keepDraft() {
      try {
        sessionStorage.setItem(draftKey, JSON.stringify({ version, changes: typed() }));
      } catch {
        update(outcome, notice("warn", "This is too long to keep as a draft. Save it before you leave the page."));
      }
    }

    const cancel = action(outcome, () => {
      sessionStorage.removeItem(draftKey);
      return refresh();
    });
    for (const [name, value] of Object.entries(draft?.changes ?? {})) controls[name].value = value;
    node.replaceChildren(h("form.stack", { onsubmit: action(outcome, submit), oninput: keepDraft },
      h("h1", "Edit the entry"),
      draft && notice("calm", "This edit is not saved yet. It is as you left it."),
      field("Title", controls.title),
      h(".columns.tight", field("Type", controls.type), field("Tags, with commas between them", controls.tags)),
      field("Content", controls.content),
      field("Context", controls.context),
      h("p.actions", save, button("Cancel", cancel)),
      outcome,
    ));
    controls.title.focus();
  }

  return { title: "Memory", node, refresh };
}

// A draft lasts as long as its tab.
addEventListener("beforeunload", (event) => {
  if (Object.keys(sessionStorage).some((key) => key.startsWith("draft "))) event.preventDefault();
});

function conflict(newer, names) {
  return [
    notice("warn", h("b", "Not saved."), " The entry has changed since you began. Saving again replaces what is below."),
    names.map((name) => field(`Its ${name} now`, h("pre.output", [newer[name]].flat().join(", ")))),
  ];
}

/** What the daemon did to the text on its way in. */
function alterations(sent, saved) {
  const marks = (value) => String(value ?? "").toUpperCase().split(REDACTED).length;
  const masked = Object.keys(sent).filter((name) => marks(saved[name]) > marks(sent[name]));
  const isCut = sent.title && saved.title.endsWith("…") && !sent.title.trim().endsWith("…");
  return [
    masked.length > 0 && notice("warn", `Saved, but what looked like a secret in the ${masked.join(" and the ")} is now ${REDACTED}.`),
    isCut && notice("warn", `Saved, but the title was cut to ${[...saved.title].length} characters. You wrote: ${sent.title}`),
  ];
}

function about(entry) {
  return facts([
    ["Type", entry.type],
    ["Project", entry.project && projectName(entry)],
    ["Saved", day(entry.created_at)],
    ["Tags", entry.tags.join(", ")],
    ["Reads", entry.reads],
    ["Zone", entry.zone],
    ["Source", entry.source],
  ]);
}
