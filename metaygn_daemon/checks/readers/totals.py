"""Totals from a runner that has no reader of its own: AVA, Deno, Minitest, ExUnit, a project's own script."""

from metaygn_daemon.checks.lines import tally, tally_labelled
from metaygn_daemon.checks.reading import Reading
from metaygn_daemon.model.checks import Status

_LAST_LINES = 8


def read(text: str) -> Reading | None:
    """The reading is never `concluded`, so an exit status that shows outranks it."""
    lines = [line.lower() for line in text[-2000:].split("\n") if line.strip()][-_LAST_LINES:]
    ending = [line.replace(" tests ", " ").replace(" test ", " ") for line in lines]
    counts = tally_labelled(ending)
    if "failed" not in counts:
        counts = tally(ending)
    ran = counts["passed"] or counts["runs"] or counts["tests"]
    if failed := counts["failed"] + counts["failure"] + counts["failures"]:
        return Reading(Status.FAILED, failed=failed, stopped_early=True)
    says_none_failed = ("failed" in counts or "failures" in counts) and not (
        counts["errors"] or counts["error"]
    )
    return Reading(Status.PASSED, failed=0, passed=ran) if ran and says_none_failed else None
