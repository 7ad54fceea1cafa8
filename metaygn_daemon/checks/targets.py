"""Whether the files, folders, packages or test ids given to one run hold those of another."""

import posixpath
import re
from fnmatch import fnmatchcase

from metaygn_daemon.checks.arguments import BY_NAME
from metaygn_daemon.checks.findings import base_name, is_compile_error
from metaygn_daemon.checks.readers import go_test
from metaygn_daemon.checks.reading import Targets
from metaygn_daemon.checks.runners import tool_of
from metaygn_daemon.model.checks import CheckKind, Failure, Scope

_SEPARATORS = re.compile(r"\.py\b|[/.:#\[\]]| > ")
_AND_BELOW = "..."  # in Go, a folder means one package, and `folder/...` those below it too


def paths_of(scope: Scope) -> list[str]:
    everything = _AND_BELOW if _takes(scope, Targets.PACKAGES) else "."
    targets = scope.targets or (everything,)
    return [posixpath.normpath(posixpath.join(scope.folder, target)) for target in targets]


def targets_include(later: Scope, earlier: Scope) -> bool:
    return all(_any_holds(later, path) for path in paths_of(earlier))


def names_a_file(scope: Scope) -> bool:
    if _takes(scope, Targets.PACKAGES):
        return False
    return any(posixpath.splitext(target)[1] for target in scope.targets)


def reaches(later: Scope, earlier: Scope, failure: Failure) -> bool:
    """Whether the later run's targets hold the very test or file that failed."""
    subject = failure.subject
    if _names_tests_by_package(later) and not is_compile_error(failure):
        return any(_is_package_of(subject, path, later, earlier) for path in paths_of(later))
    if _any_holds(later, posixpath.normpath(posixpath.join(earlier.folder, subject))):
        return True
    if not (_is_within(later.folder, earlier.folder) or _is_within(earlier.folder, later.folder)):
        return False
    file = subject.partition("::")[0]
    if _takes(later, Targets.FRAGMENTS):
        # A workspace's runner prints paths from its own package, wherever the task was started.
        return any(target in file or target.endswith("/" + file) for target in later.targets)
    if "/" in file:
        return False
    return any(_names_module(target, subject) for target in later.targets)


def _takes(scope: Scope, targets: Targets) -> bool:
    tool = tool_of(scope)
    return tool is not None and tool.targets is targets


def _names_tests_by_package(scope: Scope) -> bool:
    tool = tool_of(scope)
    if tool is None:
        return False
    return tool.kind is CheckKind.TEST and tool.targets is Targets.PACKAGES


def _any_holds(scope: Scope, inner: str) -> bool:
    return any(_holds(outer, inner, scope) for outer in paths_of(scope))


def _holds(outer: str, inner: str, scope: Scope) -> bool:
    """Whether a folder, pattern, file, module or test id, given to the runner of `scope`, holds another."""
    if outer == inner:
        return True
    if _is_one_package(outer, scope):
        return posixpath.dirname(inner) == outer and inner.endswith(".go")
    file = inner.partition("::")[0]
    if _is_simple_glob(outer):
        return fnmatchcase(file, outer)
    if _is_within(inner, outer.removesuffix(_AND_BELOW).rstrip("/")):
        return _is_found_by_search(file, scope)
    return inner.startswith(tuple(outer + separator for separator in ":[."))


def _is_simple_glob(target: str) -> bool:
    return 1 <= target.count("*") <= 3 and "[" not in target


def _is_found_by_search(file: str, scope: Scope) -> bool:
    if _takes(scope, Targets.MODULES) and file.endswith(".py"):
        return "test" in base_name(file)
    return True


def _is_within(path: str, folder: str) -> bool:
    if path == folder or path.startswith(folder + "/"):
        return True
    return folder in ("", ".") and not path.startswith("/")


def _is_one_package(path: str, scope: Scope) -> bool:
    return _takes(scope, Targets.PACKAGES) and not path.endswith(_AND_BELOW)


def _names_module(target: str, subject: str) -> bool:
    """Whether `tests/auth/test_forms.py` or `auth.test_forms` leads to `auth.test_forms.Case.test_x`."""
    wanted, have = _parts(target), _parts(subject)
    starts = (start for start in range(len(wanted)) if start < 2 or wanted[start - 1] == "tests")
    return any(have[: len(wanted) - start] == wanted[start:] for start in starts)


def _parts(name: str) -> list[str]:
    return [part for part in _SEPARATORS.split(name) if part]


def _is_package_of(test_id: str, path: str, later: Scope, earlier: Scope) -> bool:
    """Go names a package by its import path, which ends as its folder does."""
    package_was_cut_off = "::" not in test_id and go_test.is_test_name(test_id)
    if package_was_cut_off:
        return any(each.startswith(BY_NAME) for each in later.filters)
    root = min(later.folder, earlier.folder, key=len)
    folder = path.removesuffix("/" + _AND_BELOW)
    if not _is_within(folder, root):
        return False
    package = f"/{test_id.partition('::')[0]}/"
    ending = f"/{folder.removeprefix(root).strip('/') or posixpath.basename(folder)}/"
    if _is_one_package(path, later):
        return package.endswith(ending)
    return ending in package or folder == root
