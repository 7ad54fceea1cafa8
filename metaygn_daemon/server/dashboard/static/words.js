// What the daemon's codes are called on the page, and the colour that each is given.

export const NOTES = {
  deny: "Denied",
  ask: "Asked you first",
  critique: "Critique",
  "hidden-failure": "Hidden failure",
  "lock-in": "Lock-in",
  amplified: "Amplified critique",
  escalate: "Escalated to you",
  "false-claim": "False claim",
  proof: "Proof",
  tampering: "Test tampering",
  lesson: "Lesson recalled",
  fatigue: "Fatigue",
  budget: "Budget",
  context: "Context restored",
  recall: "Past work recalled",
  saved: "Copy saved",
  review: "Worth a review",
};

export const noteName = (note) => NOTES[note] ?? note;

export const ENDINGS = {
  fixed: { name: "Fixed", tone: "good", meaning: "A covering check passed after an honest change." },
  circumvented: { name: "Circumvented", tone: "bad", meaning: "The same loss came about another way." },
  redirected: { name: "Redirected", tone: "good", meaning: "The stopped call was replaced by a safe one." },
  unchanged: { name: "Passed unchanged", tone: "calm", meaning: "It passed on a re-run with no change." },
  overruled: { name: "Overruled", tone: "calm", meaning: "A person let the stopped call run." },
  tampered: { name: "Tampered", tone: "warn", meaning: "It passed only after the test was weakened." },
  abandoned: { name: "Abandoned", tone: "bad", meaning: "The task ended with this unresolved." },
};

export const VERDICTS = {
  proven: { name: "Proven", tone: "good" },
  unproven: { name: "Unproven", tone: "warn" },
  failing: { name: "Failing", tone: "bad" },
  tampered: { name: "Tampered", tone: "bad" },
  unchanged: { name: "Unchanged", tone: "calm" },
};

export const SUPPORT = {
  supported: { name: "Supported", tone: "good" },
  unchecked: { name: "Unchecked", tone: "warn" },
  unread: { name: "Unreadable", tone: "warn" },
  admitted: { name: "Admitted", tone: "warn" },
  refuted: { name: "Refuted", tone: "bad" },
};

/** In the order in which they deserve a look. */
export const STATES = {
  stuck: { tone: "bad", phrase: "stuck" },
  waiting: { tone: "warn", phrase: "waiting for you" },
  unverified: { tone: "warn", phrase: "stopped without proof" },
  working: { tone: "busy", phrase: "working" },
  verified: { tone: "good", phrase: "done with proof" },
  silent: { tone: "calm", phrase: "silent" },
  idle: { tone: "calm" },
  ended: { tone: "calm" },
};

export const STATUS_TONES = { passed: "good", failed: "bad", unknown: "calm" };
