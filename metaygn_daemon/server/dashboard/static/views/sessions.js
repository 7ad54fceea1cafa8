// Finding a session. The search and its filters are the address.

import { remember } from "../address.js";
import { get, link } from "../api.js";
import { h, update } from "../dom.js";
import { clientName, counted, number } from "../format.js";
import { empty, failure, field, notice, pageHead } from "../parts/common.js";
import { pagedList } from "../parts/paged-list.js";
import { foundSession } from "../parts/standing.js";
import { VERDICTS } from "../words.js";

const MS_OF_TYPING = 200;
const MS_BETWEEN_LOOKS = 1000;

export function sessions({ query }) {
  const verdicts = Object.entries(VERDICTS).map(([verdict, { name }]) => [verdict, name]);
  const controls = {
    q: h("input", { type: "search", value: query.q, maxlength: 1000, placeholder: "A prompt, a file or a failure", "aria-label": "Search the sessions" }),
    project: h("select"),
    client: h("select"),
    verdict: h("select"),
    from: h("input", { type: "date", value: query.from }),
    to: h("input", { type: "date", value: query.to }),
  };
  const [count, remark, trouble] = [h("p.when", { role: "note" }), h("div"), h("div")];
  const values = () => Object.fromEntries(Object.entries(controls).map(([name, control]) => [name, control.value.trim()]));
  const list = pagedList(load, () =>
    Object.values(values()).some(Boolean)
      ? empty("No session matches.", "Every word must occur in its prompts, its changed files or its failures.", h("a", { href: link("sessions") }, "Show them all"))
      : empty("No session yet.", "Connect your agents with `metaygn install`, or watch one with `metaygn demo`."),
  );
  let typing, looking;

  offer(controls.project, [], query.project);
  offer(controls.client, [], query.client);
  offer(controls.verdict, verdicts, Object.hasOwn(VERDICTS, query.verdict) ? query.verdict : "");

  async function load(page) {
    const { from, to, ...filters } = values();
    const found = await get("/api/dashboard/sessions", { ...filters, since: midnight(from, 0), until: midnight(to, 1), ...page });
    offer(controls.project, projectLabels(found.projects));
    offer(controls.client, found.clients.map((client) => [client, clientName(client)]));
    update(count, found.total > 0 && `${counted(found.total, "session")}, the latest first.`);
    update(remark, found.unread > 0 && notice("calm", `Still reading ${number(found.unread)} sessions, so a search may miss some.`));
    clearTimeout(looking);
    if (found.unread) looking = setTimeout(() => form.isConnected && show(list.refresh()), MS_BETWEEN_LOOKS);
    return { rows: found.sessions.map(foundSession), next: found.next, total: found.total };
  }

  const show = (loading) => loading.then(() => update(trouble), (error) => update(trouble, failure(error)));

  /** Choosing a filter is a step that Back undoes. A letter typed is not. */
  function oninput({ target }) {
    remember(values(), { asStep: target.tagName === "SELECT" });
    clearTimeout(typing);
    list.shorten();
    typing = setTimeout(() => form.isConnected && show(list.refresh()), target === controls.q ? MS_OF_TYPING : 0);
  }

  const form = h("form.filters", { role: "search", oninput, onsubmit: (event) => event.preventDefault() },
    controls.q,
    field("Project", controls.project),
    field("Client", controls.client),
    field("Verdict", controls.verdict),
    field("From", controls.from),
    field("To", controls.to),
  );
  const node = h("div", pageHead("Sessions", "Find any session by what was asked, what was changed or what failed."),
    h(".stack", form, trouble, remark, count, list.node),
  );
  return { title: "Sessions", node, refresh: list.refresh, follows: () => true, leadsToReviews: true };
}

/** A value from the address stays on offer, even if no session has it any longer. */
function offer(select, options, chosen = select.value) {
  const isMissing = chosen && !options.some(([value]) => value === chosen);
  const all = [["", "Any"], ...options, ...(isMissing ? [[chosen, chosen]] : [])];
  update(select, all.map(([value, label]) => h("option", { value }, label)));
  select.value = chosen;
}

/** A folder's own name, or its whole path where another has that name too. */
function projectLabels(folders) {
  const nameOf = (folder) => folder.split("/").findLast(Boolean) ?? folder;
  const alike = Map.groupBy(folders, nameOf);
  const labelled = folders.map((folder) => [folder, alike.get(nameOf(folder)).length > 1 ? folder : nameOf(folder)]);
  return labelled.sort((a, b) => a[1].localeCompare(b[1]));
}

/** In Unix seconds, where the person is. */
function midnight(day, daysLater) {
  const date = new Date(`${day}T00:00`);
  return date.setDate(date.getDate() + daysLater) / 1000 || null;
}
