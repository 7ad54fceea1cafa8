"""Which call broke a test, by bisecting the session's snapshots."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from metaygn_daemon.checks.findings import safe
from metaygn_daemon.model.proof import Regression
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.proving.request import Request
from metaygn_daemon.proving.trial import Trial
from metaygn_daemon.proving.variants import differing
from metaygn_daemon.workspace.history import History

MOST_TRACED = 5  # tests. Those that one call broke share their runs
MOST_FILES = 10
OUTSIDE_CALLS = "a change outside the session's calls"


class _Step(NamedTuple):
    snapshot: str
    call: str | None = None  # the one that led to it
    label: str = OUTSIDE_CALLS


def regressions(trial: Trial, history: History, request: Request) -> Iterator[Regression]:
    steps = _steps(history, request)
    for test in sorted(trial.pass_to_fail)[:MOST_TRACED]:
        index = _first_broken(trial, steps, test)
        before, after = (trial.variants.of_snapshot(step.snapshot) for step in steps[index - 1 : index + 1])
        files = tuple(map(safe, differing(before, after)[:MOST_FILES]))
        yield Regression(test, steps[index].call, steps[index].label, files)


def _first_broken(trial: Trial, steps: list[_Step], test: str) -> int:
    """It passes at the first step, and fails at the last."""

    def is_broken(index: int) -> bool:
        files = trial.variants.of_snapshot(steps[index].snapshot)
        return trial.runs(files, f"bisecting, step {index} of {len(steps) - 1}")[0].fails(test)

    return bisect_left(range(len(steps)), True, lo=1, hi=len(steps) - 1, key=is_broken)


def _steps(history: History, request: Request) -> list[_Step]:
    """Each content from the start to the proved one, in order."""
    candidates = []
    for moment in history.timeline(request.session_id):
        candidates.append(_Step(moment.before))
        if moment.after and history.changes_by(moment):
            candidates.append(_Step(moment.after, moment.call, redact(moment.label) or moment.kind))
    names = [step.snapshot for step in candidates]
    if request.snapshot in names and names[-1] != request.snapshot:  # the session has gone on since
        del candidates[len(names) - names[::-1].index(request.snapshot) :]
    if request.start in names:
        del candidates[: names.index(request.start)]
    steps = [_Step(request.start)]
    for step in [*candidates, _Step(request.snapshot)]:
        if step.snapshot and step.snapshot != steps[-1].snapshot:
            steps.append(step)
    return steps
