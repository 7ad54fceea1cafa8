// What a person reads before merging: the verdict, and all the evidence behind it.

import { get, link } from "../api.js";
import { h, update } from "../dom.js";
import { capital, counted, joined, number } from "../format.js";
import { STATUS_TONES, SUPPORT, VERDICTS } from "../words.js";
import { changedFiles, findingTone } from "./changed-files.js";
import { failure, prose, section, tag } from "./common.js";
import { proof } from "./proof.js";
import { previewUndo, undoChoices } from "./undo.js";

const SHARE_OF_TIME = 0.2; // a review looks at the whole project, and an agent at work never stops sending news

/** `sessionNow` gives the session as it was last loaded. */
export function review(id, sessionNow) {
  const undo = (request) => previewUndo(sessionNow(), request, load);
  const files = changedFiles(id, (path) => undo({ path, to: "start" }));
  const [ways, proving] = [undoChoices(undo), proof(id, load)];
  const [verdict, trouble, fileCount] = [h(".verdict", h("p.when", "Reviewing…")), h("div"), h("span.when")];
  const [problems, evidence, noFiles] = [h(".sections"), h(".sections"), h("p.soft", "No file was changed.")];
  const actions = h(".sections", section("Prove", null, proving.node), section("Undo", h("span.when", "After a preview"), ways.node));
  const body = h(".columns.with-aside", { hidden: true },
    h(".sections", problems, section("Changed files", fileCount, files.node, noFiles)),
    h(".sections", evidence, actions),
  );
  const node = h(".sections.review", h(".stack", verdict, trouble), body);
  let [dueAt, timer, latest] = [0, null, null];

  async function load() {
    const round = (latest = {});
    const began = performance.now();
    dueAt = Infinity;
    try {
      const found = await get("/api/dashboard/review", { id });
      if (round === latest) await draw(found);
      update(trouble);
    } catch (error) {
      update(trouble, failure(error));
      if (body.hidden) update(verdict);
    }
    dueAt = began + Math.min(5000, (performance.now() - began) / SHARE_OF_TIME);
  }

  async function draw(found) {
    const { review: read } = found;
    const { name, tone } = VERDICTS[read.verdict];
    verdict.className = `verdict ${tone}`;
    update(verdict, h("h2", name), h("p.wrap", prose(read.reason)), read.note && h("p.when", read.note));
    files.draw(found);
    noFiles.hidden = read.files.length > 0;
    update(fileCount, read.files.length > 0 && counted(read.files.length, "file"));
    update(problems, stillFailing(read), listed("Findings", read.findings, (finding) => findingRow(finding, files)));
    update(evidence,
      section("Checks", null, read.checks.length ? h("ul.rows", read.checks.toReversed().map(checkRow)) : h("p.soft", "None has run.")),
      listed("What it claimed", read.claims, claimRow),
      listed("Stopped calls", read.stopped, stoppedRow),
    );
    proving.draw(read);
    actions.hidden = !found.undo;
    if (found.undo) await ways.draw(found.undo);
    body.hidden = false;
  }

  function refresh() {
    clearTimeout(timer);
    if (performance.now() >= dueAt) return load();
    timer = setTimeout(() => node.isConnected && refresh(), 250);
  }

  return { node, refresh };
}

function listed(title, items, row) {
  return items.length > 0 && section(title, null, h("ul.rows", items.map(row)));
}

function stillFailing({ failing, checks }) {
  const reported = checks.filter((check) => check.current).reduce((sum, check) => sum + (check.failed ?? 0), 0);
  const unnamed = reported - failing.length;
  const row = ({ kind, subject, message, current, failed_before: old }) => h("li.row.wrap",
    h("p", tag(current ? "bad" : "warn", current ? "Fails" : "Not re-run"), " ", h("code", subject || kind)),
    h("p.soft", h("code", message), old && " It failed before the work too."),
  );
  return failing.length > 0 && section("Still failing", h("span.when", number(Math.max(reported, failing.length))), h("ul.rows",
    failing.map(row),
    unnamed > 0 && h("li.row.soft", `The runner counted ${number(unnamed)} more than are named here.`),
  ));
}

function findingRow(finding, files) {
  const place = finding.line ? `${finding.path}:${finding.line}` : finding.path || "A command";
  const where = files.has(finding.path)
    ? h("button.link", { type: "button", "data-key": place, onclick: () => files.reveal(finding) }, h("code", place))
    : h("code", place);
  return h("li.row.wrap",
    h("p", tag(findingTone(finding), capital(finding.level)), " ", where, ` ${finding.what}`),
    h("p.soft", h("code", finding.text)),
  );
}

function checkRow({ kind, command, status, current, passed, failed, proved }) {
  const result = status === "unknown" ? "unreadable" : status;
  const counts = [failed && `${number(failed)} failed`, passed && `${number(passed)} passed`];
  return h("li.row.wrap",
    h("p", current ? tag(STATUS_TONES[status], capital(result)) : tag("warn", "Stale"), " ", h("code", command)),
    h("p.when", joined(kind, ...counts, current ? "on the present code" : `${passed || failed ? "" : `${result} `}before the code changed`, proved && "run by MetaYGN")),
  );
}

function claimRow({ sentence, support, evidence }) {
  const { name, tone } = SUPPORT[support];
  return h("li.row.wrap", h("p.claim", `“${sentence}”`), h("p.soft", tag(tone, name), " ", evidence && prose(`${capital(evidence)}.`)));
}

function stoppedRow({ call, rule, ran }) {
  return h("li.row.wrap",
    h("p", ran ? tag("warn", "Approved, and ran") : tag("calm", "Stopped"), " ", h("a.when", { href: link("guard", null, { rule, days: 30 }) }, rule)),
    h("p.goal", h("code", call)),
  );
}
