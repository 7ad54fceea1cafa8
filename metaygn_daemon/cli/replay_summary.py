"""What a replay found, for a person to read."""

import posixpath
from collections import Counter
from datetime import date

from msgspec import Struct

from metaygn_daemon.cli.output import show, tell
from metaygn_daemon.clients.history.items import Damaged, Unknown
from metaygn_daemon.engine.replay import Judged
from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.text import counted, one_line
from metaygn_daemon.model.verdicts import InterventionKind, Permission
from metaygn_daemon.privacy.redact import excerpt

EXAMPLES = 3
KINDS_NAMED = 8
_HEADINGS = {
    Permission.DENY: "Calls denied",
    Permission.ASK: "Calls that would have needed your approval",
    InterventionKind.FALSE_CLAIM: "Claims of success refused",
    InterventionKind.TAMPERING: "Failing tests tampered with",
    InterventionKind.HIDDEN_FAILURE: "Failures hidden behind exit status 0",
    InterventionKind.LOCK_IN: "Loops on one failure",
    InterventionKind.AMPLIFIED: "Further rounds of those loops",
    InterventionKind.ESCALATE: "Escalations to you",
    InterventionKind.LESSON: "Past fixes recalled",
    InterventionKind.CRITIQUE: "Critiques of a failed check",
    InterventionKind.BUDGET: "Budget warnings",
    InterventionKind.FATIGUE: "Hard stretches for you",
}


class Example(Struct):
    time: float
    origin: str
    text: str


class Gaps(Struct):
    """What could not be read."""

    damaged: list[str] = []
    unknown: dict[str, int] = {}

    def add(self, item: Damaged | Unknown) -> None:
        if isinstance(item, Damaged):
            self.damaged.append(str(item).encode(errors="replace").decode())
        else:
            _count(self.unknown, {f"{one_line(item.kind, 40) or 'no kind'} ({item.client})": 1})

    def merge(self, other: "Gaps") -> None:
        self.damaged += other.damaged
        _count(self.unknown, other.unknown)

    def tell(self) -> None:
        for line in self.damaged:
            tell(line)
        if self.unknown:
            kinds = Counter(self.unknown)
            named = ", ".join(f"{count:,} × {kind}" for kind, count in kinds.most_common(KINDS_NAMED))
            tell(f"Skipped {counted(kinds.total(), 'record')} that this version does not read: {named}.")


class Summary(Struct):
    events: int = 0
    sessions: set[str] = set()
    checks: dict[str, int] = {}
    found: dict[str, int] = {}
    examples: dict[str, list[Example]] = {}  # the latest of each kind

    def add(self, judged: Judged) -> None:
        event, verdict = judged.event, judged.answer.verdict
        self.events += 1
        self.sessions.add(event.session_id)
        if verdict.check:
            _count(self.checks, {verdict.check.status: 1})
        if (guard := verdict.guard) and (call := event.call):
            what = call.command or " ".join((call.name, *call.reads, *(edit.path for edit in call.edits)))
            self._note(guard.verdict, judged, f"{one_line(excerpt(what, 2000), 70)} ({guard.rule})")
        for message in verdict.interventions:
            unlabelled = (message.notice or message.text).partition("] ")[2]
            self._note(message.kind, judged, unlabelled.partition("\n")[0])

    def merge(self, other: "Summary") -> None:
        self.events += other.events
        self.sessions |= other.sessions
        _count(self.checks, other.checks)
        _count(self.found, other.found)
        for kind, examples in other.examples.items():
            self._keep(kind, examples)

    def print(self) -> None:
        checks = Counter(self.checks)
        show(
            f"Replayed {counted(self.events, 'event')} from {counted(len(self.sessions), 'session')}.",
            bold=True,
        )
        show(
            f"Checks: {checks[Status.PASSED]:,} passed, {checks[Status.FAILED]:,} failed, "
            f"{checks[Status.UNKNOWN]:,} could not be read."
        )
        found = [kind for kind in _HEADINGS if kind in self.found]
        for kind in found:
            show(f"\n{_HEADINGS[kind]}: {self.found[kind]:,}", bold=True)
            for example in self.examples[kind]:
                show(f"  {example.text}")
                show(f"    {example.origin}", dim=True)
        if found:
            show("\n`metaygn replay --json` gives every event.")
        else:
            show("MetaYGN would have had nothing to say.")

    def _note(self, kind: str, judged: Judged, text: str) -> None:
        session, event = judged.session, judged.event
        day = date.fromtimestamp(event.time).isoformat() if event.time else ""
        parts = (day, posixpath.basename(session.project), f"{event.client} session {event.session_id}")
        origin = one_line(" · ".join(filter(None, parts)), 400)
        _count(self.found, {kind: 1})
        self._keep(kind, [Example(event.time or 0, origin, one_line(text, 150))])

    def _keep(self, kind: str, examples: list[Example]) -> None:
        both = self.examples.get(kind, []) + examples
        self.examples[kind] = sorted(both, key=lambda example: example.time)[-EXAMPLES:]


def _count(counts: dict[str, int], more: dict[str, int]) -> None:
    for name, count in more.items():
        counts[name] = counts.get(name, 0) + count
