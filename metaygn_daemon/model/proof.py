"""What MetaYGN found by running a project's checks itself, on snapshots."""

from enum import StrEnum

from msgspec import Struct

from metaygn_daemon.model.checks import Check


class ProofResult(StrEnum):
    PROVEN = "proven"
    FAILING = "failing"
    INCONCLUSIVE = "inconclusive"


class CheckCommand(Struct, frozen=True):
    line: str  # for bash
    folder: str = ""  # where it runs, relative to the project


class ProvedCheck(Struct, frozen=True, kw_only=True):
    """One command's part in a proof."""

    command: str  # redacted
    folder: str = ""
    result: ProofResult
    reason: str
    checks: tuple[Check, ...] = ()  # as read on the present content. None if the result is inconclusive


class Regression(Struct, frozen=True):
    test: str
    call: str | None  # the id of the session's call that broke it; None for somebody else's change
    label: str  # that call's command, or its tool and files
    files: tuple[str, ...] = ()  # what it changed, relative to the project


class Proof(Struct, frozen=True, kw_only=True):
    """Tests are named as a `Failure.subject` is. Names are redacted, but untrusted."""

    result: ProofResult
    reason: str  # one sentence, in which what tools and agents wrote is quoted
    fail_to_pass: tuple[str, ...] = ()  # they fail without the change to the source, and pass with it
    pass_to_fail: tuple[str, ...] = ()  # they passed at the start
    pass_to_pass: tuple[str, ...] = ()  # empty where the runner does not name the tests that pass
    failing: tuple[str, ...] = ()  # all that fail now, but for flaky ones
    failed_before: tuple[str, ...] = ()  # they fail now, and failed in the same way at the start
    flaky: tuple[str, ...] = ()  # the same content gave two results
    proves_nothing: tuple[str, ...] = ()  # new or changed, and they pass without the change to the source
    originals_failing: tuple[str, ...] = ()  # as written at the start, they fail on the new source
    regressions: tuple[Regression, ...] = ()
    commands: tuple[ProvedCheck, ...] = ()
    session_id: str
    start: str  # a snapshot's name
    snapshot: str  # the one that was proved
    time: float
    isolated: bool = False
    automatic: bool = False  # the daemon ran it at a stop
    thorough: bool = True  # otherwise only enough was run to tell the result, and the lists may be short
    seconds: float = 0
    check_seconds: float = 0  # the part of that in which checks ran
