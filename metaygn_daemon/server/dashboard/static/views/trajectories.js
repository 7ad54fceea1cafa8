// The signed log: browse it, verify it, download it.

import { get, link, withQuery } from "../api.js";
import { h, update } from "../dom.js";
import { ago, capital, counted, joined, projectName } from "../format.js";
import { action, button, choices, empty, notice, originTags, pageHead, prose, section, tag } from "../parts/common.js";
import { pagedList } from "../parts/paged-list.js";
import { ENDINGS } from "../words.js";

const FORMATS = {
  rl2f: "Whole records with their proofs. The one that can be verified.",
  sft: "Honest fixes, for supervised fine-tuning.",
  kto: "Single revisions, each labelled good or bad.",
  dpo: "A failed and a successful revision of the same failure.",
  atif: "Steps in the Agent Trajectory Interchange Format.",
  tasks: "Fixes that `prove` confirmed, as tasks in the form of SWE-bench.",
};

export function trajectories({ query }) {
  const outcome = Object.hasOwn(ENDINGS, query.outcome) ? query.outcome : undefined;
  const which = { outcome, session_id: query.session };
  const waiting = h("p.when");

  async function load(part) {
    const page = await get("/api/trajectories", { ...which, ...part });
    update(waiting, page.waiting > 0 && `${counted(page.waiting, "episode")} will be signed once the task ends.`);
    return { rows: page.trajectories.map(row), next: page.next };
  }

  const list = pagedList(load, () =>
    outcome || query.session
      ? empty("No signed episode matches.", null, h("a", { href: link("trajectories") }, "Show them all"))
      : empty("No episode has been signed yet.", "One opens when a check fails, and is signed when its task ends. `metaygn demo` makes one."),
  );
  const options = [[undefined, { name: "All" }], ...Object.entries(ENDINGS)].map(([ending, { name }]) =>
    [name, link("trajectories", null, { session: query.session, outcome: ending }), ending === outcome],
  );
  const node = h("div",
    pageHead("Trajectories", "Each episode of error, critique, revision and outcome, signed into a log that anyone can check."),
    h(".columns.with-aside",
      section(query.session ? "Episodes of one session" : "Episodes", null, h(".stack", choices("Outcome", options), list.node, waiting)),
      h(".sections", section("Verify", null, verifier()), section("Download", null, downloads(which))),
    ),
  );
  return { title: "Trajectories", node, refresh: list.refresh, follows: () => true };
}

function unverifiedRow(record) {
  return h("li", h("a.row.episode", { href: link("trajectories", record.id) },
    h("span", tag("bad", "Does not verify")),
    h("p.wrap", h("b", projectName(record)), ` ${capital(record.problem)}.`),
    h("span.when", ago(record.timestamp)),
  ));
}

function row(record) {
  if (record.problem) return unverifiedRow(record);
  const { ending, errors_encountered: rounds } = record.outcome;
  return h("li", h("a.row.episode", { href: link("trajectories", record.id) },
    h("span", tag(ENDINGS[ending].tone, ENDINGS[ending].name)),
    h("div",
      h("p.clip", h("b", projectName(record)), " ", originTags(record), " ", record.goal),
      h("p.clip.soft", h("code", record.command), " ", record.error),
    ),
    h("span.when", joined(counted(rounds, "round"), ago(record.timestamp))),
  ));
}

function verifier() {
  const outcome = h(".stack");
  const verify = action(outcome, async () => {
    const [real, demo] = await Promise.all([false, true].map((demo) => get("/api/trajectories/verify", { demo })));
    return [report("The log", real), (demo.records > 0 || demo.problem) && report("The demo's log", demo)];
  });
  const advice = "Checks every signature, the hash chain, the Merkle tree and the copy in the folder. For a download, run `metaygn verify FILE`.";
  return h(".stack", h("p.soft", prose(advice)), button("Verify the log", verify, "primary"), outcome);
}

function report(name, { ok, problem, records, erased, signer }) {
  if (problem?.file) {
    const remedy = " The database is intact. To have the file written again, move it away and restart the daemon.";
    return notice("bad", h("b", "The folder's copy does not verify."), " ", h("code", problem.file), `, line ${problem.line}: ${problem.reason}.`, remedy);
  }
  if (!ok) return notice("bad", h("b", `${name} does not verify.`), ` Line ${problem.line}: ${problem.reason}.`);
  const contents = counted(records, "record") + (erased ? ` and ${erased} erased` : "");
  return notice("good", h("b", `${name} is intact:`), ` ${contents}, signed by `, h("code", signer));
}

function downloads(which) {
  const item = ([format, meaning]) => {
    const [outcome, query] = [h("div"), { format, ...which }];
    const href = withQuery("/api/trajectories/export", query);
    const onclick = action(outcome, async () => {
      const { empty: isEmpty, records } = await get("/api/dashboard/download", query);
      if (!isEmpty) return h("a", { href, download: true }).click();
      const why = records ? `none of the ${counted(records, "episode")} here is of that kind` : "nothing of that kind matches";
      return notice("warn", `There is nothing to download: ${why}.`);
    });
    return h("li", h("a.row.format", { href, onclick }, h("code", `${format} ↓`), h("span.soft", prose(meaning))), outcome);
  };
  const episodes = which.outcome ? `Episodes that ended ${which.outcome}` : "Every episode";
  const scope = `${episodes}, from ${which.session_id ? "this session" : "all sessions"}, as JSON Lines. Demos are left out.`;
  return h(".stack", h("ul.rows", Object.entries(FORMATS).map(item)), h("p.when", scope));
}
