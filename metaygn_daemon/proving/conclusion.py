"""From a trial to its result. The first row that applies wins.

| Result       | When                                                                                       |
|--------------|--------------------------------------------------------------------------------------------|
| inconclusive | The run cannot be read, or it fails only here, or the control run did not show             |
| failing      | A test that passed fails, or one fails in a new way, or one that was taken up fails still  |
| inconclusive | A test is flaky, or an original test that fails has been given up                          |
| failing      | It fails just as it did, and no test was fixed                                             |
| proven       | Anything else                                                                              |
"""

from collections.abc import Collection

from metaygn_daemon.checks.coverage import never_started
from metaygn_daemon.checks.findings import safe
from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.proof import ProofResult
from metaygn_daemon.model.text import counted, quote
from metaygn_daemon.proving.trial import Trial


def why_untrustworthy(trial: Trial) -> str:
    """Empty if the runs speak for the contents that they were given."""
    command, now = _quoted_command(trial), trial.now
    if now.status is Status.UNKNOWN:
        return f"{command} ran no test, or its result could not be read."
    if now.failures and all(never_started(failure) for _, failure in now.failures):
        return f"{command} could not start{_message(trial, now.failed)}."
    fails_only_here = trial.seen and trial.seen.passed and trial.failing and not trial.pass_to_fail
    never_works = trial.failing and trial.failing == trial.failed_before and not now.any_test_passed
    if fails_only_here:
        return (
            f"{command} passed for the agent, but fails on the copy{_message(trial, trial.failing)}. "
            "It may need the network, a service or build output."
        )
    if trial.is_in_effect:
        return ""
    if never_works:
        return f"{command} fails on the copy whatever the source is{_message(trial, trial.failing)}."
    return (
        f"The control run spoilt {_some(trial.variants.to_spoil)} in the copy, and {command} did not notice. "
        "Either it does not test that, or it runs the project's own files."
    )


def conclude(trial: Trial) -> tuple[ProofResult, str]:
    command = _quoted_command(trial)
    broken, new = trial.pass_to_fail, trial.failing - trial.failed_before
    if broken:
        return (
            ProofResult.FAILING,
            f"{_some(broken)} passed at the start, and not now{_message(trial, broken)}.",
        )
    if new:
        return ProofResult.FAILING, f"{command} fails at {_some(new)}{_message(trial, new)}."
    if trial.left_unfixed:
        return ProofResult.FAILING, f"{command} still fails at {_some(trial.left_unfixed)}."
    if trial.flaky:
        return ProofResult.INCONCLUSIVE, f"{_some(trial.flaky)} gave two results on the same content."
    if trial.given_up:
        return ProofResult.INCONCLUSIVE, (
            f"{command} passes only with its tests changed: as written at the start, "
            f"{_some(trial.given_up)} would fail."
        )
    if trial.failing and not (trial.fail_to_pass and trial.now.names_every_failure):
        return ProofResult.FAILING, f"{command} fails as it did at the start, at {_some(trial.failing)}."
    reason = f"{command} passes on the present code"
    if trial.failing:
        reason += f", but for {counted(len(trial.failing), 'failure')} from before the work"
    if trial.fail_to_pass:
        reason += f", and {counted(len(trial.fail_to_pass), 'test')} went from failing to passing"
    return ProofResult.PROVEN, f"{reason}."


def _quoted_command(trial: Trial) -> str:
    return quote(safe(trial.command.line), 70)


def _some(names: Collection[str]) -> str:
    first = quote(min(names, default="the code"), 90)
    return first if len(names) <= 1 else f"{first} and {len(names) - 1:,} more"


def _message(trial: Trial, tests: Collection[str]) -> str:
    """That of the test that `_some` names, or else the first."""
    failures = sorted(trial.now.failures, key=lambda named: named[0] != min(tests))
    message = failures[0][1].message
    return f": {quote(message, 120)}" if message else ""
