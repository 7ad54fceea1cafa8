"""What is known about a failure that its output does not show. Each function gives a sentence, or nothing.

A wrong fact is worse than none, so each claims only what was seen.
"""

from collections.abc import Sequence

from metaygn_daemon.checks.arguments import BY_NAME
from metaygn_daemon.checks.coverage import never_started
from metaygn_daemon.checks.file_roles import is_code
from metaygn_daemon.checks.findings import is_compile_error, steady
from metaygn_daemon.coach.attempts import listed, net_lines
from metaygn_daemon.coach.ladder import name_of
from metaygn_daemon.coach.recurrence import edits_are_about
from metaygn_daemon.loop import last_pass
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.checks import Check, CheckKind, Failure, UsualCommand
from metaygn_daemon.model.proof import Proof
from metaygn_daemon.model.session import Evidence
from metaygn_daemon.model.text import counted, quote
from metaygn_daemon.session import checks, files_seen, versions
from metaygn_daemon.session.episodes import FailedCheck
from metaygn_daemon.shell.paths import relative

MOST_FACTS = 3


def facts_about(context: EventContext, failed: FailedCheck, failure: Failure) -> list[str]:
    """The most telling first."""
    check = failed.check
    if never_started(failure):
        return list(filter(None, [_working_folder(context), usual_command(context, check)]))
    passed = last_pass.find(context, check, failure)
    facts = (
        _circle(context, failed, failure),
        _found_by_proof(context, failure),
        moved_tests(failed),
        _changed_by_others(context, failure, passed),
        _left_by_earlier_session(context, check),
        _origin(context, check, failure, passed),
        _known_flake(context, failure),
        _compared_with_last_time(failed, failure),
    )
    return list(filter(None, facts))[:MOST_FACTS]


def facts_about_attempt(context: EventContext, failed: FailedCheck, failure: Failure) -> list[str]:
    """For an error that names its own place, so that what changed since the last pass is no news."""
    return list(filter(None, [_circle(context, failed, failure), _compared_with_last_time(failed, failure)]))


def progress(context: EventContext, failed: FailedCheck) -> str:
    """For a run with no failure worth a message. Going back to earlier code can look like progress."""
    moved = moved_tests(failed)
    if not moved:
        return ""
    return f"{_circle(context, failed, failed.check.failures[0])} {moved}".strip()


def usual_command(context: EventContext, check: Check) -> str:
    """For a check that could not start, or ran nothing. It is no substitute for a run of chosen tests."""
    usual = context.commands.get(check.kind)
    if usual is None or any(each.startswith(BY_NAME) for each in check.scope.filters):
        return ""
    was_used = context.call is not None and usual.line in context.call.command
    if was_used and check.scope.folder == context.place.project:
        return ""
    return describe_command(usual)


def describe_command(usual: UsualCommand) -> str:
    if usual.source:
        return f"Going by {quote(usual.source)}, this project runs {quote(usual.line)}, from its top folder."
    return f"{quote(usual.line)} has passed in this project, from its top folder."


def moved_tests(failed: FailedCheck) -> str:
    """Which tests the last change broke or fixed. A run that was cut short cannot show either."""
    before, now = failed.before, failed.check
    if before is None or not (_lists_all_failures(before) and _lists_all_failures(now)):
        return ""
    were, are = (dict.fromkeys(failure.subject for failure in check.failures) for check in (before, now))
    broken = [name_of(test) for test in are if test not in were]
    fixed = [name_of(test) for test in were if test not in are]
    if failed.wrote_tests:  # so a test that comes or goes may have been added or renamed
        return ""
    effects = []
    if broken:
        effects.append(f"broke {counted(len(broken), 'test')} that did not fail before ({listed(broken)})")
    if fixed:
        effects.append(f"fixed {counted(len(fixed), 'test')} ({listed(fixed)})")
    return f"Your last change {' and '.join(effects)}." if effects else ""


def idle_tests(proof: Proof, earlier: Proof | None) -> str:
    """Those that the earlier proof found have been told of."""
    told = earlier.proves_nothing if earlier else ()
    names = [name_of(test) for test in proof.proves_nothing if test not in told]
    if not names:
        return ""
    return (
        f"MetaYGN ran your new tests without your change to the source, and {listed(names)} passed there too."
    )


def _left_by_earlier_session(context: EventContext, check: Check) -> str:
    """It is news only to an agent that may blame its own edits."""
    inherited = context.precedent.inherited
    names = listed([name_of(failure.subject) for failure in inherited if failure.subject])
    if len(inherited) == len(check.failures):
        names = "It" if len(inherited) == 1 else "All that is shown"
    if not (names and context.session.ledger.last_code_edit):
        return ""
    return f"{names} failed in the same way in an earlier session, with no pass seen since."


def _origin(context: EventContext, check: Check, failure: Failure, passed: Evidence | None) -> str:
    """Where the failure may have come in."""
    if passed:
        return last_pass.what_changed(context, check, failure, passed, "earlier")
    at_start = context.precedent.passed
    if (
        at_start
        and last_pass.is_of_tracked_code(context, check, failure)
        and last_pass.is_comparable(context, check, at_start)
    ):
        return last_pass.what_changed(context, check, failure, at_start, "in an earlier session")
    return _from_before(context, failure)


def _working_folder(context: EventContext) -> str:
    cwd, project = context.place.cwd, context.place.project
    if cwd == project:
        return ""
    return f"The shell was in {quote(relative(cwd, project))}, not in the project's top folder."


def _circle(context: EventContext, failed: FailedCheck, failure: Failure) -> str:
    ledger, runs = context.session.ledger, failed.episode.runs[:-1]
    if not runs or versions.is_same_as(ledger, runs[-1].edit):
        return ""
    if not last_pass.is_of_tracked_code(context, failed.check, failure):
        return ""
    for attempt, run in enumerate(runs):
        if failure.signature in run.signatures and versions.is_same_as(ledger, run.edit):
            when = f"after attempt {attempt}" if attempt else "before your first attempt"
            return f"You are going in a circle: the code is again what it was {when}, when this failed too."
    return ""


def _changed_by_others(context: EventContext, failure: Failure, passed: Evidence | None) -> str:
    ledger = context.session.ledger
    suspects = set(versions.changed_since(ledger, passed.edit)) if passed else set()
    paths = [
        path for path in files_seen.outdated(ledger) if path in suspects or edits_are_about([path], failure)
    ]
    return outdated_files(context, paths)


def outdated_files(context: EventContext, paths: Sequence[str]) -> str:
    if not paths:
        return ""
    names = listed([quote(relative(path, context.place.project)) for path in paths])
    return f"The user or another session changed {names} after you last read it."


def _from_before(context: EventContext, failure: Failure) -> str:
    """That it was there from the start is news only with the change that may have brought it."""
    if not _predates_work(context, failure):
        return ""
    suspects = [
        path for path in context.facts.uncommitted if is_code(path) and edits_are_about([path], failure)
    ]
    if suspects:
        names = listed([quote(relative(path, context.place.project)) for path in suspects])
        return f"It failed before you had edited anything, with uncommitted changes already in {names}."
    for commit in context.facts.commits:
        touched = [path for path in commit.paths if edits_are_about([path], failure)]
        if touched:
            names = listed([quote(path) for path in last_pass.likeliest_first(touched, failure)])
            return (
                "It failed before you had edited anything. The latest commit to the code that it names is "
                f"{commit.id} of {commit.date}, {quote(commit.subject, 70)}, which changed {names}."
            )
    return ""


def _predates_work(context: EventContext, failure: Failure) -> bool:
    open_failures = checks.open_failures(context.session.ledger)
    return any(red.predates for _, red in open_failures if red.failure.signature == failure.signature)


def _found_by_proof(context: EventContext, failure: Failure) -> str:
    proof = context.session.ledger.proof
    if proof is None:
        return ""
    if failure.subject in proof.flaky:
        return "MetaYGN ran it again on one copy of the code and got both results, so it is flaky."
    if failure.subject in proof.failed_before:
        return "MetaYGN ran it on the code from before your work, and it failed there too."
    return ""


def _known_flake(context: EventContext, failure: Failure) -> str:
    times = context.known.flaky.get(failure.subject)
    if not times:
        return ""
    return f"In this project it has failed and then passed with nothing changed, {counted(times, 'time')}."


def _compared_with_last_time(failed: FailedCheck, failure: Failure) -> str:
    """Whether the attempt reached the failure at all."""
    if not (failed.climbed and failure.message):
        return ""
    before, now = failed.episode.record.rounds[-2:]
    earlier = next((each for each in before.error.failures if each.signature == failure.signature), None)
    if earlier is None or steady(earlier.message) != steady(failure.message):
        return ""
    if earlier.message != failure.message:
        return f"Only its values moved: it was {quote(earlier.message)}, and is {quote(failure.message)}."
    added, removed = net_lines(before.revision)
    if _shape(before.error.output, removed) != _shape(now.error.output, added):
        return ""
    return "It reports the same errors as the last run, word for word, so that had no effect on it."


def _shape(output: str, edited: Sequence[str]) -> set[str]:
    """Its lines, less timings and the like, and less the edited code that a traceback shows."""
    return {steady(line) for line in output.splitlines() if not any(code in line for code in edited)}


def _lists_all_failures(check: Check) -> bool:
    if check.kind is not CheckKind.TEST or check.partial:
        return False
    if (check.failed_count or 0) > len(check.failures):
        return False
    return all(failure.subject and not is_compile_error(failure) for failure in check.failures)
