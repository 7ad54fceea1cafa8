// Why an event got the answer that it did: first in plain words, then the machinery.

import { h } from "../dom.js";
import { capital, joined } from "../format.js";
import { facts, prose } from "./common.js";
import { output } from "./evidence.js";

const DECISIONS = {
  continue: "Continue: no objection",
  revise: "Revise: the agent was coached",
  abstain: "Abstain: the evidence could not be read",
  escalate: "Escalate: you were told",
  stop: "Stop: the call was held back",
};
const BECAUSE = {
  critique: "A check failed, and the agent was told what the output does not show: what has changed, or where to look.",
  "hidden-failure": "The output shows a failure, yet the command exited with 0. The agent could have taken that for a pass, so it was told.",
  "lock-in": "The agent's attempts kept ending the same way, so it was told to step back and try something else.",
  amplified: "The same failure outlasted the earlier advice, so the agent was given a firmer brief.",
  escalate: "Telling the agent had not helped, so you were told instead.",
  "false-claim": "The agent wrote something that its own checks and calls do not bear out, so it was told to make it true or correct it.",
  tampering: "An edit hid a failure without fixing it, so the agent was told to take that back or tell you.",
  lesson: "This failure was fixed before in this project, so the agent was told how.",
  fatigue: "Your recent prompts suggest that you are tired, so the guard asks about more for a while.",
  budget: "The task has used much of the budget that you set, or all of it.",
  context: "The agent lacked something that MetaYGN knew, such as what a compaction dropped or an undo changed.",
  saved: "This call would destroy uncommitted work. A copy was saved, so there was no need to stop it.",
  review: "The turn changed code and ended without proof that it works, so you were told.",
  proof: "MetaYGN ran the checks itself, and what it found was news.",
  recall: "The memory holds something about this, so the agent was told of it.",
};

export function explanation({ verdict, calls = [], event }) {
  const stage = (name) => (verdict.faults?.includes(name) ? h("li.bad", `${name} (failed)`) : h("li", name));
  const vector = Object.entries(verdict.vector).map(([name, value]) => `${name} ${value.toFixed(2)}`);
  return h(".explanation",
    h("p.because", prose(inPlainWords(verdict, calls).filter(Boolean).join(" "))),
    facts([
      ["Decision", DECISIONS[verdict.decision]],
      ["Route", `${event}, through the ${verdict.topology} topology`],
      ["Stages", h("ol.stages", verdict.stages.map(stage))],
      ["Afterwards", joined(...vector, `plasticity count ${verdict.plasticity_failure_count ?? 0}`)],
    ]),
    calls.map((call) => output(call.output)),
  );
}

function inPlainWords({ guard, approved, check, why, interventions = [] }, calls) {
  if (guard) {
    const answer = guard.verdict === "deny" ? "it was not allowed to run" : "you were asked before it could run";
    return [`This call matches the guard's rule \`${guard.rule}\`, so ${answer}.`];
  }
  const because = interventions.map(({ kind }) => BECAUSE[kind] ?? "MetaYGN knew something worth saying here.");
  const ran = approved && `The rule \`${approved}\` had stopped this call, and a person let it run.`;
  if (because.length) return [ran, ...because, why && `${capital(why)}.`];
  if (why) return [ran, `MetaYGN said nothing: ${why}.`];
  if (check?.status === "passed") return [ran, "The check passed, so there was nothing to say."];
  if (ran) return [ran];
  const isAboutToRun = calls.length > 0 && calls[0].output == null;
  return [isAboutToRun ? "None of the guard's rules matches this call." : "Nothing here showed a failure, a risk or a false claim."];
}
