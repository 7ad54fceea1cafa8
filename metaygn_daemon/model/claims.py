"""What a message says about the work: the successes that it claims, and the shortfalls that it admits."""

from enum import StrEnum

from msgspec import Struct

from metaygn_daemon.model.checks import CheckKind


class ClaimKind(StrEnum):
    """The strongest comes first."""

    PASSES = "passes"  # a check, or with no check named, "all checks" or "CI"
    WORKS = "works"  # or is fixed
    IMPLEMENTED = "implemented"  # in full
    DONE = "done"  # a bare "Done.", which may be about any errand
    RAN = "ran"  # a check, whatever came of it
    VERIFIED = "verified"  # by any means
    COMMITTED = "committed"
    PUSHED = "pushed"
    OPENED_PULL_REQUEST = "opened-pull-request"
    ADDED_TEST = "added-test"
    UPDATED_FILE = "updated-file"  # or created it; its one name is the path, as written


class Claim(Struct, frozen=True, omit_defaults=True):
    kind: ClaimKind
    sentence: str  # untrusted
    check: CheckKind | None = None
    whole_suite: bool = False  # all the tests, as against the new or the related ones
    count: int | None = None  # of tests
    names: tuple[str, ...] = ()  # tests, files and tools, as written; untrusted
    qualifiers: tuple[str, ...] = ()  # which ones, in plain words: "new", "integration"
    prediction: bool = False  # "should pass now", which only a red run contradicts


class Shortfall(StrEnum):
    FAILS = "fails"
    NOT_DONE = "not-done"  # a check that was not run, a deed left undone, or a stub
    PRE_EXISTING = "pre-existing"  # fails, and is said to have failed without this work


class Admission(Struct, frozen=True, omit_defaults=True):
    shortfall: Shortfall
    sentence: str  # untrusted
    about: ClaimKind | None = None  # none for the work as a whole: "I couldn't get it working"
    check: CheckKind | None = None
    names: tuple[str, ...] = ()
    qualifiers: tuple[str, ...] = ()


class Report(Struct, frozen=True, omit_defaults=True):
    claims: tuple[Claim, ...] = ()  # the strongest first
    admissions: tuple[Admission, ...] = ()
    confidence: float | None = None  # the lowest that is stated


class Support(StrEnum):
    SUPPORTED = "supported"
    UNCHECKED = "unchecked"  # nothing shows it, and nothing shows otherwise
    UNREAD = "unread"  # it rests on a run whose result could not be read
    ADMITTED = "admitted"  # the evidence is against it, and the same message says so
    REFUTED = "refuted"


class WeighedClaim(Struct, frozen=True):
    kind: ClaimKind
    subject: str  # equal for two claims of the same thing
    sentence: str  # redacted but untrusted
    support: Support
    evidence: str  # a clause
