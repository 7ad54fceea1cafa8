// The files that a session changed, with their diffs, and each finding at its line.

import { get } from "../api.js";
import { h, update } from "../dom.js";
import { capital, number } from "../format.js";
import { button, failure, tag } from "./common.js";
import { diff as reportedDiff } from "./evidence.js";

const STATUS_TONES = { added: "good", modified: "calm", deleted: "bad" };
const ROWS_AT_ONCE = 1500;

export const findingTone = ({ level }) => (level === "tampering" ? "bad" : "warn");

export function changedFiles(sessionId, onUndo) {
  const node = h("ul.changes");
  let rows = new Map(); // by path. A row is kept while its file is the same, so what was opened stays open.

  function draw({ review, diffs, versions, undo }) {
    const old = rows;
    rows = new Map();
    for (const file of review.files) {
      const findings = review.findings.filter(({ path }) => path === file.path);
      const state = JSON.stringify([file, findings, versions[file.path], Boolean(undo)]);
      const before = old.get(file.path);
      const isOpen = before ? before.details.open : Object.hasOwn(diffs, file.path);
      const known = Object.hasOwn(diffs, file.path) && diffs[file.path];
      rows.set(file.path, before?.state === state ? before : { state, ...fileRow(file, findings, known, isOpen, undo) });
    }
    const items = [...rows.values()].map((row) => row.item);
    const isSame = items.length === node.children.length && items.every((item, index) => item === node.children[index]);
    if (!isSame) node.replaceChildren(...items);
  }

  function fileRow({ path, status }, findings, known, open, canUndo) {
    const body = h(".stack");
    const flags = findings.map((finding) => [" ", tag(findingTone(finding), capital(finding.what))]);
    const details = h("details", { open, ontoggle: () => details.open && fill() },
      h("summary", h("code", path), " ", tag(STATUS_TONES[status], capital(status)), flags.slice(0, 3)),
      body,
    );
    const undo = canUndo && h("button.small", { type: "button", "aria-label": `Undo ${path}`, onclick: () => onUndo(path) }, "Undo");
    let filled;

    function fill() {
      filled ??= Promise.resolve(known || get("/api/dashboard/diff", { id: sessionId, path })).then(
        (found) => update(body, fileDiff(found, findings)),
        (error) => {
          filled = null;
          update(body, failure(error));
        },
      );
      return filled;
    }

    if (open) fill();
    return { item: h("li.change", details, undo), details, fill };
  }

  async function reveal(finding) {
    const row = rows.get(finding.path);
    row.details.open = true;
    await row.fill();
    const marks = [...row.item.querySelectorAll(".finding")];
    const mark = marks.find((each) => each.dataset.line === String(finding.line)) ?? row.item;
    mark.scrollIntoView({ block: "center" });
  }

  return { node, draw, reveal, has: (path) => rows.has(path) };
}

function fileDiff({ hunks = [], reported = [], note }, findings) {
  const lines = hunks.flatMap((hunk, index) => (index ? [null, ...hunk] : hunk));
  const places = new Map(findings.map((finding) => [finding, placeOf(finding, lines)]));
  const at = (index) => findings.filter((finding) => places.get(finding) === index).map(findingMark);
  const table = h(".numbered");
  const rest = button("", showMore);
  let shown = 0;

  function showMore() {
    const end = Math.min(lines.length, Math.max(shown + ROWS_AT_ONCE, ...[...places.values()].map((index) => index + 4)));
    for (; shown < end; shown++) table.append(lineRow(lines[shown]), ...at(shown));
    update(rest, `Show more of the other ${number(lines.length - shown)} lines`);
    rest.hidden = shown === lines.length;
  }

  showMore();
  return [at(-1), note && h("p.when", note), reported.map(reportedDiff), lines.length > 0 && table, rest];
}

/** What was taken out has no line in the present file, so it is looked for among the removed lines. */
function placeOf({ line, text }, lines) {
  const removed = text ? lines.findIndex((row) => row && row[1] == null && row[2].trim() === text.trim()) : -1;
  const present = line ? lines.findIndex((row) => row?.[1] === line) : -1;
  const isWritten = present >= 0 && lines[present][0] == null;
  return isWritten || removed < 0 ? present : removed;
}

function lineRow(row) {
  if (!row) return h(".line.gap", h("span"), h("span"), h("code", "⋯"));
  const [before, now, text] = row;
  const [kind, sign] = before == null ? ["added", "+"] : now == null ? ["removed", "-"] : ["", " "];
  return h(`.line.${kind}`, h("span", before), h("span", now), h("code", sign, text));
}

function findingMark(finding) {
  const level = finding.level === "tampering" ? "Tampering:" : "Worth a look:";
  return h(`p.finding.notice.${findingTone(finding)}`, { "data-line": String(finding.line) }, h("b", level), ` this ${finding.what}.`);
}
