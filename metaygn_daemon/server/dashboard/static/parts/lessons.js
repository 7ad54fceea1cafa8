// What fixed a failure before, and is told to an agent that meets it again.

import { get, link, send } from "../api.js";
import { h } from "../dom.js";
import { joined, projectName } from "../format.js";
import { prose, tag } from "./common.js";
import { confirmThen } from "./dialog.js";
import { pagedList } from "./paged-list.js";

const FATES = { undone: "its fix has been undone", gone: "its files are gone" };

export function lessons(onDeleted) {
  async function load(part) {
    const page = await get("/api/dashboard/lessons", part);
    return { rows: page.lessons.map(row), next: page.next };
  }

  function row(lesson) {
    const { id, subject, told, helped, withheld, author } = lesson;
    const [verb, question] = author ? ["Mute", "Mute this teammate's lesson?"] : ["Delete", "Delete this lesson for good?"];
    const origin = author ? `From ${author}, in ${lesson.project}` : h("a", { href: link("sessions", lesson.session_id) }, projectName(lesson));
    const what = () => [h("p.wrap", h("code", subject), " ", h("span.soft", lesson.message)), h("p.soft.wrap", h("b", "The fix: "), author ? h("q", lesson.fix) : prose(lesson.fix))];
    const remove = () => confirmThen(question, what(), `${verb} it`, async () => {
      await send("DELETE", `/api/dashboard/lessons/${encodeURIComponent(id)}`);
      await onDeleted();
    });
    const record = joined(told ? `helped ${helped} of ${told} times` : "not told yet", FATES[lesson.code]);
    return h("li.row.spread.lesson",
      h("div",
        what(),
        h("p.when.wrap", origin, ` · ${record} `, withheld && tag("warn", "Withheld"), withheld && ` ${withheld}`),
      ),
      h("button.small", { type: "button", "data-key": id, "aria-label": `${verb} the lesson on ${subject}`, onclick: remove }, verb),
    );
  }

  const none = () => h("p.row.soft", "None yet. One is kept when a failure is fixed and the work is proven.");
  return pagedList(load, none, { key: "lessons", step: 10 });
}
