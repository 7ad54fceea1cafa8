"""Programs that are in no list, and whose name or arguments say that they check."""

import re
from collections.abc import Sequence

from metaygn_daemon.checks.findings import base_name
from metaygn_daemon.checks.tasks import is_chore, words_of
from metaygn_daemon.checks.utilities import UTILITIES
from metaygn_daemon.model.checks import CheckKind

_TEST_WORDS = frozenset({"test", "tests", "spec", "specs", "e2e", "unittest", "unittests", "runtests"})
_KIND_OF_VERB = {
    **dict.fromkeys(("test", "tests", "spec", "runtest"), CheckKind.TEST),
    **dict.fromkeys(("typecheck", "type-check"), CheckKind.TYPECHECK),
    **dict.fromkeys(("lint", "vet"), CheckKind.LINT),
}
_FORMATTER = re.compile(r"fmt|format")
_ONLY_REPORTS = frozenset({"--check", "-check", "--check-formatted", "--set-exit-if-changed"})
_ELSEWHERE = ("/tmp/", "/var/", "/private/", "$")
_EXECUTABLE = re.compile(r"[\w:-]+(?:\.(?:sh|bash|exe|cmd|bat|ps1))?")


def kind_by_name(path: str) -> CheckKind | None:
    """Of `./ci/unit-tests`, `build/calc_test` or `yamllint`."""
    name = base_name(path)[:80]
    if name in UTILITIES or path.startswith(_ELSEWHERE) or not _EXECUTABLE.fullmatch(name) or is_chore(name):
        return None
    words = words_of(name)
    if any(word.endswith(("lint", "linter")) for word in words):
        return CheckKind.LINT
    if "typecheck" in words:
        return CheckKind.TYPECHECK
    return None if _TEST_WORDS.isdisjoint(words) else CheckKind.TEST


def kind_by_arguments(words: Sequence[str]) -> CheckKind | None:
    """Of `gleam test`, `buf lint` or `taplo fmt --check`."""
    if len(words) < 2 or words[0] in UTILITIES:
        return None
    if _FORMATTER.search(f"{words[0]} {words[1]}") and not _ONLY_REPORTS.isdisjoint(words):
        return CheckKind.LINT
    return _KIND_OF_VERB.get(words[1])
