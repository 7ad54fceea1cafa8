// What an agent did and what it was told: diffs, output, failures and MetaYGN's messages.

import { h } from "../dom.js";

const LINE_KINDS = { "+": "added", "-": "removed", "@": "gap" };
const FILE_HEADER = /^--- a\/(.*)\n\+\+\+ (?:b\/.*|(\/dev\/null))$\n?/m;

export function diff(text) {
  // Splitting gives what precedes the first header, then a name, a deletion mark and hunks for each file.
  const [lead, ...rest] = text.split(FILE_HEADER);
  const lines = hunkLines(lead);
  for (let at = 0; at < rest.length; at += 3) {
    const [name, deleted, hunks] = rest.slice(at, at + 3);
    if (deleted || rest.length > 3) lines.push(h("span.file", name, deleted && " (deleted)"));
    lines.push(...hunkLines(hunks));
  }
  return h("pre.diff", lines);
}

function hunkLines(hunks) {
  const lines = hunks.trim() ? hunks.trimEnd().split("\n") : [];
  if (lines[0]?.startsWith("@@")) lines.shift();
  return lines.map((line) => h(`span.${LINE_KINDS[line[0]] ?? ""}`, line, "\n"));
}

export function output(text) {
  return text?.trim() && h("pre.output", text.trimEnd());
}

export function failures(list = [], count = 0) {
  const row = (failure) => h("li", h("b", failure.subject), " ", failure.message || failure.error);
  return list.length > 0 && h("ul.failures", list.map(row), count > list.length && h("li", `and ${count - list.length} more`));
}

/** The heading stands in for the code with which every message opens. */
export function voice(heading, text) {
  return h(".voice", h("p.voice-head", heading), h("p", text.replace(/^\[MetaYGN [^\]]*\] /, "")));
}
