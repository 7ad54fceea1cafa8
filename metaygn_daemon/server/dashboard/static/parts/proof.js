// Having MetaYGN run the session's checks itself, and what it found.

import { send } from "../api.js";
import { h, update } from "../dom.js";
import { ago, capital, counted } from "../format.js";
import { action, button, prose, tag } from "./common.js";

const TONES = { proven: "good", failing: "bad", inconclusive: "warn" };
const LONGEST_LIST = 20; // that a review keeps
const LISTS = {
  pass_to_fail: "passed at the start, and now failing",
  originals_failing: "failing as written at the start",
  fail_to_pass: "failing without the change, and passing with it",
  proves_nothing: "passing even without the change",
  failed_before: "failing before the work too",
  flaky: "flaky",
};

export function proof(sessionId, onDone) {
  const [result, outcome] = [h(".stack"), h("div")];
  const run = action(outcome, async () => {
    await send("POST", "/api/dashboard/prove", { id: sessionId });
    await onDone();
  });
  const advice = "Runs this session's checks on copies of the project, with and without its change.";
  const node = h(".stack", result, h("p.when", advice), button("Run prove", run), outcome);
  return { node, draw: (review) => update(result, review.proof && found(review.proof, review.proof_is_current)) };
}

function found(proof, isCurrent) {
  const list = ([key, meaning]) => proof[key].length > 0 && h("details",
    h("summary", `${proof[key].length >= LONGEST_LIST ? "At least " : ""}${counted(proof[key].length, "test")} ${meaning}`),
    h("ul.failures", proof[key].map((test) => h("li", test))),
  );
  return [
    h("p.wrap", tag(isCurrent ? TONES[proof.result] : "warn", isCurrent ? capital(proof.result) : "Stale"), " ", prose(proof.reason)),
    h("p.when", `Ran ${ago(proof.time)}`, isCurrent ? "." : ", and the code has changed since."),
    proof.regressions.map(({ test, label }) => h("p.wrap", h("code", test), " was broken by ", h("code", label), ".")),
    Object.entries(LISTS).map(list),
  ];
}
