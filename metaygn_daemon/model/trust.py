"""Whether a session's work can be trusted."""

from enum import StrEnum

from msgspec import Struct


class Trust(StrEnum):
    """The first that applies wins."""

    TAMPERED = "tampered"
    FAILING = "failing"
    UNCHANGED = "unchanged"
    PROVEN = "proven"
    UNPROVEN = "unproven"


class SessionVerdict(Struct, frozen=True):
    trust: Trust
    reason: str  # one sentence, in which what tools and agents wrote is quoted

    @property
    def clause(self) -> str:
        return self.reason[0].lower() + self.reason[1:-1]
