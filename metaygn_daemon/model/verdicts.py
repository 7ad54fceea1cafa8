"""What MetaYGN has to say about an event."""

from enum import StrEnum

from msgspec import Struct

from metaygn_daemon.model.checks import Check


class Permission(StrEnum):
    """There is no ALLOW: that answer would skip the user's own permission prompt."""

    ASK = "ask"
    DENY = "deny"


class GuardVerdict(Struct, frozen=True):
    verdict: Permission
    rule: str
    reason: str  # what would be lost, and a safer way

    @property
    def message(self) -> str:
        return f"[MetaYGN {self.rule}] {self.reason}"

    def as_given(self, *, can_ask: bool) -> "GuardVerdict":
        """A client that cannot ask is told to deny."""
        return self if can_ask else GuardVerdict(Permission.DENY, self.rule, self.reason)


class InterventionKind(StrEnum):
    CRITIQUE = "critique"
    HIDDEN_FAILURE = "hidden-failure"
    LOCK_IN = "lock-in"
    AMPLIFIED = "amplified"
    ESCALATE = "escalate"
    FALSE_CLAIM = "false-claim"
    TAMPERING = "tampering"
    LESSON = "lesson"
    FATIGUE = "fatigue"
    BUDGET = "budget"
    CONTEXT = "context"
    RECALL = "recall"
    SAVED = "saved"
    REVIEW = "review"
    PROOF = "proof"


REFUSALS = (InterventionKind.FALSE_CLAIM, InterventionKind.PROOF)


class Intervention(Struct, frozen=True, omit_defaults=True):
    kind: InterventionKind
    text: str  # for the agent; empty when it concerns only the person
    notice: str = ""  # for the person
    advisory: bool = False  # a false claim that is pointed out, where there is no stop to refuse

    @property
    def refuses_stop(self) -> bool:
        return self.kind in REFUSALS and bool(self.text) and not self.advisory


def labelled(kind: InterventionKind, text: str = "", notice: str = "") -> Intervention:
    """Every message opens with its stable code."""
    label = f"[MetaYGN {kind}] "
    return Intervention(kind, text and label + text, notice and label + notice)


class Decision(StrEnum):
    CONTINUE = "continue"
    REVISE = "revise"
    ABSTAIN = "abstain"
    ESCALATE = "escalate"
    STOP = "stop"


class Topology(StrEnum):
    SINGLE = "single"
    VERTICAL = "vertical"
    HORIZONTAL = "horizontal"
    DIALECTIC = "dialectic"  # vertical or horizontal, with a model teacher's hint


class Vector(Struct, frozen=True):
    """The state of the work, as five numbers from 0 to 1."""

    confidence: float = 0.5
    coherence: float = 0.8
    grounding: float = 0.5
    complexity: float = 0.3
    progress: float = 0.0


class Verdict(Struct, kw_only=True, omit_defaults=True):
    topology: Topology
    stages: tuple[str, ...]
    decision: Decision
    guard: GuardVerdict | None = None
    allow_code: str = ""  # what a person gives `metaygn allow-once` to pass the stopped call
    approved: str = ""  # for the result of a call that was stopped: the rule that a person overrode
    check: Check | None = None
    interventions: tuple[Intervention, ...] = ()
    plasticity_failure_count: int = 0
    vector: Vector
    why: str = ""  # one line on how the decision was reached
    faults: tuple[str, ...] = ()  # stages that raised and were skipped
    warning: str = ""  # tells the person of a fault in MetaYGN itself

    @property
    def message(self) -> str:
        """All that the agent is told, as one message."""
        return "\n".join(item.text for item in self.interventions if item.text) if self.interventions else ""

    @property
    def notice(self) -> str:
        """All that the person is told."""
        if not self.interventions:
            return self.warning
        return "\n".join(filter(None, (*(item.notice for item in self.interventions), self.warning)))

    @property
    def allow_once_notice(self) -> str:
        if not (self.guard and self.allow_code):
            return ""
        command = f"metaygn allow-once {self.allow_code}"
        return (
            f"[MetaYGN {self.guard.rule}] A call was stopped. To let it through, the user can run: {command}"
        )

    @property
    def refuses_stop(self) -> bool:
        return bool(self.interventions) and any(item.refuses_stop for item in self.interventions)
