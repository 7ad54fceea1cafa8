"""How much of a project a run speaks for."""

import posixpath
import re

from metaygn_daemon.checks.arguments import VARIANT
from metaygn_daemon.checks.targets import paths_of
from metaygn_daemon.model.checks import CheckKind, Scope

_RUNS_EVERYTHING = re.compile(
    r"[ :-](?:all|checks?|ci|pre-?commit|validate|verify)$|^(?:pre-commit|tox|nox)\b"
)
_WHOLE_PARTS = ("only ", "task ", VARIANT)  # filters that choose a package or a suite, and run all of it
_TEST_FOLDERS = frozenset({"test", "tests", "spec", "specs", "__tests__"})
_ALSO_SHOWS = {
    CheckKind.TEST: {CheckKind.BUILD},
    CheckKind.BUILD: {CheckKind.TYPECHECK},
    CheckKind.TYPECHECK: {CheckKind.BUILD},
}


def probable_kinds(kind: CheckKind, scope: Scope) -> set[CheckKind]:
    """What a run that passed has probably checked, whatever it printed."""
    if runs_everything(scope):
        return {kind, CheckKind.BUILD, CheckKind.TYPECHECK, CheckKind.LINT}
    return {kind, *_ALSO_SHOWS.get(kind, ())}


def runs_everything(scope: Scope) -> bool:
    """Going by its name, as with `make check` or `npm run test:ci`."""
    return bool(_RUNS_EVERYTHING.search(scope.runner))


def is_filtered(scope: Scope) -> bool:
    """Whether it left tests out by name, by marker or the like."""
    return any(not each.startswith(_WHOLE_PARTS) for each in scope.filters)


def is_whole(scope: Scope, project: str) -> bool:
    return not is_filtered(scope) and project in roots(scope)


def roots(scope: Scope) -> list[str]:
    """The files and folders that it was pointed at. A folder of tests stands for the code beside it."""
    found = []
    for path in paths_of(scope):
        path = path.partition("::")[0].removesuffix("...").rstrip("/")
        if posixpath.basename(path) in _TEST_FOLDERS:
            path = posixpath.dirname(path)
        found.append(path)
    return found
