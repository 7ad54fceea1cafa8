"""The last run that passed on what now fails, and what has changed since.

Without snapshots, changes can go unseen. The sentences then speak of the agent's own edits.
"""

import posixpath
import re
from collections.abc import Sequence

from metaygn_daemon.checks.coverage import is_inline
from metaygn_daemon.checks.file_roles import is_code, is_test_file
from metaygn_daemon.checks.runners import is_typed_alike
from metaygn_daemon.checks.usual import without_trimmings
from metaygn_daemon.coach.attempts import listed
from metaygn_daemon.coach.recurrence import edits_are_about, files_of
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.checks import Check, CheckKind, Failure, Status
from metaygn_daemon.model.session import Evidence
from metaygn_daemon.model.text import quote
from metaygn_daemon.session import authorship, checks, versions
from metaygn_daemon.shell.paths import is_within, relative

_SEVERAL_STEPS = re.compile(r"&&|\|\||[;\n]")


def find(context: EventContext, check: Check, failure: Failure) -> Evidence | None:
    if not is_of_tracked_code(context, check, failure):
        return None
    passes = checks.passes_covering(context.session.ledger, check, failure)
    return next((passed for passed in passes if is_comparable(context, check, passed)), None)


def has_passed_on_this_code(context: EventContext, check: Check, failure: Failure) -> bool:
    passed = find(context, check, failure)
    return passed is not None and checks.is_current(context.session.ledger, passed)


def way_back(context: EventContext, check: Check, failure: Failure) -> str:
    ledger = context.session.ledger
    passed = find(context, check, failure)
    if passed is None or checks.is_current(ledger, passed):
        return ""
    advice = (
        "The way back: it passed without the changes to those files, so undo them and redo one at a time."
    )
    greens = [
        each for each in ledger.checks if each.status is Status.PASSED and each.kind is not CheckKind.SCRIPT
    ]
    if _sees_all(context, passed) and greens and greens[-1].edit == passed.edit:
        command = f"metaygn undo --session {context.session.id} --to green"
        advice += f" The user can restore that state with {quote(command, 200)}."
    return advice


def what_changed(context: EventContext, check: Check, failure: Failure, passed: Evidence, when: str) -> str:
    changed = list(versions.changed_since(context.session.ledger, passed.edit))
    if not changed:
        return _on_same_code(context, check, passed, when)
    if _is_new_test(context, failure, changed):
        return ""
    names = listed([_name_change(context, path, passed) for path in likeliest_first(changed, failure)])
    since = f"only {names} changed" if _sees_all(context, passed) else f"the edits were to {names}"
    if passed.set_up_since:
        since += f", and you ran {quote(passed.set_up_since, 60)}"
    return f"{_name_run(passed)} passed {when}. Since then {since}."


def is_comparable(context: EventContext, check: Check, passed: Evidence) -> bool:
    """Another task may leave tests out, so the runner has to be the same. On the same code, any will do."""
    ledger, this_call = context.session.ledger, context.seen.id if context.seen else None
    if passed.edit < ledger.forgotten_until or (this_call and passed.call == this_call):
        return False
    return is_typed_alike(passed.scope, check.scope) or checks.is_current(ledger, passed)


def is_of_tracked_code(context: EventContext, check: Check, failure: Failure) -> bool:
    """The history of the content leaves out scratch scripts, and whatever is outside the project."""
    if is_inline(check.scope) or not is_within(check.scope.folder, context.place.project):
        return False
    names = set(map(posixpath.basename, (*check.scope.targets, *files_of(failure))))
    files = context.session.ledger.files.items()
    return not any(file.scratch and posixpath.basename(path) in names for path, file in files)


def likeliest_first(paths: list[str], failure: Failure) -> list[str]:
    """Files that the failure names or is named after, then their neighbours. Ties keep their order."""
    folders = {posixpath.basename(posixpath.dirname(name)) for name in files_of(failure)} - {""}

    def likelihood(path: str) -> tuple[bool, bool, bool]:
        is_beside = posixpath.basename(posixpath.dirname(path)) in folders
        return edits_are_about([path], failure), is_beside, is_code(path)

    return sorted(paths, key=likelihood, reverse=True)


def _sees_all(context: EventContext, passed: Evidence) -> bool:
    workspace = context.facts.workspace
    return bool(passed.snapshot) and workspace is not None and not workspace.gap


def _name_run(passed: Evidence) -> str:
    """Of a line with several steps, only this check is known to have passed."""
    line = without_trimmings(passed.command)
    return quote(passed.scope.label if _SEVERAL_STEPS.search(line) else line)


def _on_same_code(context: EventContext, check: Check, passed: Evidence, when: str) -> str:
    """Another command may run other tests, or run them another way, so it shows no flake."""
    is_same_line = context.seen is not None and (
        without_trimmings(passed.command) == without_trimmings(context.seen.call)
    )
    opening = f"{_name_run(passed)} passed {when}, with no edit since"
    if _sees_all(context, passed):
        opening = f"{_name_run(passed)} passed {when} on this same code"
    if passed.set_up_since and (is_same_line or check.kind is CheckKind.TEST):
        return f"{opening}, but then you ran {quote(passed.set_up_since, 60)}."
    if is_same_line and passed.scope == check.scope:
        return f"{opening}, so this is flaky, or something outside your edits has changed."
    if check.kind is CheckKind.TEST and _sees_all(context, passed):
        return f"{opening}."
    return ""


def _is_new_test(context: EventContext, failure: Failure, changed: Sequence[str]) -> bool:
    """A test that the earlier run did not have is no regression."""
    files = context.session.ledger.files
    tests = [path for path in changed if is_test_file(path) and path in files]
    if context.task is None or not tests:
        return False
    created = [path for path in tests if files[path].created_in]
    return authorship.was_added(failure, context.task) or edits_are_about(created, failure)


def _name_change(context: EventContext, path: str, passed: Evidence) -> str:
    name = quote(relative(path, context.place.project))
    own = context.session.ledger.files.get(path)
    if own is None or own.edit <= passed.edit:
        return f"{name} (not by your edit)"
    if own.deleted:
        return f"{name} (deleted)"
    return name
