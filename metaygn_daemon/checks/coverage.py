"""What a later run proves about an earlier failure."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

import re2
from msgspec.structs import replace

from metaygn_daemon.checks.arguments import BY_NAME, VARIANT
from metaygn_daemon.checks.findings import COMPILE_ERROR, base_name
from metaygn_daemon.checks.invocation import VIA
from metaygn_daemon.checks.programs import INLINE
from metaygn_daemon.checks.readers import TOOLS
from metaygn_daemon.checks.readers.fallback import START_ERRORS
from metaygn_daemon.checks.tasks import kind_of_file, kind_of_task
from metaygn_daemon.model.checks import Check, CheckKind, Failure, Scope, Status

_KIND_OF_TOOL = {tool.name: tool.kind for tool in TOOLS}
_SAME_TESTS = {"unittest": "pytest", "sympy": "pytest"}  # pytest runs these runners' tests too
_BY_PATH_FRAGMENT = frozenset({"jest", "vitest", "bun test", "playwright", "sympy"})
_COMPILERS = ("go ", "cargo ", "dotnet ")
_NODE_RUNNERS = ("npm ", "pnpm ", "yarn ", "bun ", "turbo ", "nx ", "lerna ")
_NODE_TOOLS = ("jest", "vitest", "mocha", "bun", "node", "tsc", "eslint", "biome", "prettier")
_PACKAGE = "only "  # the filter that selects one package of a workspace
_SEPARATORS = re.compile(r"\.py\b|[/.:#\[\]]| > ")
_QUIET = re2.Options()
_QUIET.log_errors = False


def includes(later: Scope, earlier: Scope) -> bool:
    """Whether a run of `later` looks at everything that a run of `earlier` did."""
    return (
        _same_runner(later, earlier) and _filters_include(later, earlier) and _targets_include(later, earlier)
    )


def covers(later: Check, scope: Scope, failure: Failure) -> bool:
    """Whether `later` would have shown `failure`, first seen in a run of `scope`, if it were still there."""
    if later.status is Status.UNKNOWN:
        return False
    if later.kind is CheckKind.SCRIPT or is_inline(scope):
        return _same_program(later.scope, scope)
    if never_started(failure):
        # The command was at fault, not the code: any that gets the same kind of check going settles it.
        return _same_runner(later.scope, scope) or later.kind in _kinds(scope)
    if (moved := _in_same_package(later.scope, scope)) is not None:
        scope = moved
    if not (
        _same_runner(later.scope, scope)
        or _passed_same_task(later, scope)
        or _passed_unseen(later, scope)
        or _compiles(later, scope, failure)
    ):
        return False
    if _filters_include(later.scope, scope) and _targets_include(later.scope, scope):
        return True
    if not failure.subject:
        return False
    reached = _targets_include(later.scope, scope) or _reaches(later.scope, scope, failure)
    return reached and _selects(later.scope, scope, failure)


def never_started(failure: Failure) -> bool:
    return failure.error in START_ERRORS and not failure.subject and not failure.files


def may_include(later: Check, earlier: Scope) -> bool:
    """Whether `later` may have run all of `earlier`, though its output does not show that."""
    if not (_same_runner(later.scope, earlier) or _may_run_tool(later, earlier)):
        return False
    return _filters_include(later.scope, earlier) and _targets_include(later.scope, earlier)


def within_package(earlier: Scope, later: Scope, edited: Iterable[str]) -> Scope:
    """A whole workspace's run, taken as a run of the one package that was then edited and run by itself."""
    package = _selected_package(later) or posixpath.basename(later.folder.removeprefix(earlier.folder))
    is_whole = not (earlier.targets or earlier.filters) and VIA in earlier.runner
    if is_whole and package and any(package in path.split("/")[:-1] for path in edited):
        return replace(earlier, folder=later.folder, filters=_selectors(later))
    return earlier


def _selectors(scope: Scope) -> tuple[str, ...]:
    return tuple(each for each in scope.filters if each.startswith(_PACKAGE))


def _selected_package(scope: Scope) -> str:
    """Of `--filter @shop/web`, the name that its folder is likely to have."""
    selectors = _selectors(scope)
    return posixpath.basename(selectors[0].removeprefix(_PACKAGE)) if len(selectors) == 1 else ""


def _in_same_package(later: Scope, earlier: Scope) -> Scope | None:
    """`earlier` in the terms of `later`, where one has `--filter web` and the other `cd apps/web`."""
    ours, theirs = _selected_package(later), _selected_package(earlier)
    if not (ours or theirs):
        return None
    if (ours or posixpath.basename(later.folder)) != (theirs or posixpath.basename(earlier.folder)):
        return None
    others = tuple(each for each in earlier.filters if not each.startswith(_PACKAGE))
    return replace(earlier, folder=later.folder, filters=others + _selectors(later))


def _passed_unseen(later: Check, earlier: Scope) -> bool:
    """A task that hides its tool, as `pnpm typecheck` does. One for tests may well leave some out."""
    is_sure = later.kind is not CheckKind.TEST or later.scope.runner.startswith(_NODE_RUNNERS)
    return later.status is Status.PASSED and is_sure and _may_run_tool(later, earlier)


def _may_run_tool(later: Check, earlier: Scope) -> bool:
    tool = _tool(earlier)
    if _tool(later.scope) or later.kind is not _KIND_OF_TOOL.get(tool):
        return False
    return tool.startswith(_NODE_TOOLS) or not later.scope.runner.startswith(_NODE_RUNNERS)


def _tool(scope: Scope) -> str:
    name = scope.runner.partition(VIA)[0]
    return name if name in _KIND_OF_TOOL else ""


def _tasks(scope: Scope) -> set[str]:
    """The names of its tasks. `npm test` and `pnpm test` are one task."""
    task = scope.runner.rpartition(VIA)[2]
    if task in _KIND_OF_TOOL and VIA not in scope.runner:
        return set()
    return set(task.split()[1:] or [task])


def _kinds(scope: Scope) -> set[CheckKind | None]:
    named = (kind_of_task(task) or kind_of_file(task) for task in _tasks(scope))
    return {_KIND_OF_TOOL.get(_tool(scope)), *named}


def _same_runner(later: Scope, earlier: Scope) -> bool:
    ours, theirs = _tool(later), _tool(earlier)
    if ours and theirs:
        return ours in (theirs, _SAME_TESTS.get(theirs))
    return _same_task(later, earlier)


def _same_task(later: Scope, earlier: Scope) -> bool:
    return bool(_tasks(earlier)) and _tasks(earlier) <= _tasks(later)


def _passed_same_task(later: Check, earlier: Scope) -> bool:
    return later.status is Status.PASSED and _same_task(later.scope, earlier)


def _is_compile_error(failure: Failure) -> bool:
    return failure.error == COMPILE_ERROR or bool(re.fullmatch(r"(?:E|CS)\d{4}", failure.error))


def _compiles(later: Check, earlier: Scope, failure: Failure) -> bool:
    """`go build`, `go vet` and `go test` all compile the code, but a build leaves out the tests."""
    ours, theirs = _tool(later.scope), _tool(earlier)
    if not (
        _is_compile_error(failure) and any(ours.startswith(c) and theirs.startswith(c) for c in _COMPILERS)
    ):
        return False
    if later.kind is not CheckKind.BUILD:
        return True
    return not failure.subject.endswith("_test.go") if ours == "go build" else theirs != "cargo test"


def is_inline(scope: Scope) -> bool:
    return any(target.startswith(INLINE.strip()) for target in scope.targets[:1]) and not _tool(scope)


def _same_program(later: Scope, earlier: Scope) -> bool:
    if later.runner.rpartition(VIA)[2] != earlier.runner.rpartition(VIA)[2]:
        return False
    if is_inline(earlier):
        return set(later.targets) >= set(earlier.targets)
    same_file = _paths(later)[:1] == _paths(earlier)[:1]
    return same_file and later.targets[1:] == earlier.targets[1:]


def _filters_include(later: Scope, earlier: Scope) -> bool:
    return set(later.filters) <= set(earlier.filters) and _variants(later) == _variants(earlier)


def _variants(scope: Scope) -> set[str]:
    return {each for each in scope.filters if each.startswith(VARIANT)}


def _paths(scope: Scope) -> list[str]:
    everything = "..." if _is_go(scope) else "."
    return [
        posixpath.normpath(posixpath.join(scope.folder, target)) for target in scope.targets or (everything,)
    ]


def _targets_include(later: Scope, earlier: Scope) -> bool:
    return all(any(_holds(ours, theirs, later) for ours in _paths(later)) for theirs in _paths(earlier))


def _holds(outer: str, inner: str, scope: Scope) -> bool:
    """Whether a folder, pattern, file, module or test id, given to the runner of `scope`, holds another."""
    if outer == inner:
        return True
    if _is_one_package(outer, scope):
        return posixpath.dirname(inner) == outer and inner.endswith(".go")
    file = inner.partition("::")[0]
    if outer.count("*") in (1, 2, 3) and "[" not in outer:
        return fnmatchcase(file, outer)
    if _is_within(inner, outer.removesuffix("...").rstrip("/")):
        # Searching a folder finds only files that are named like tests.
        return (
            _tool(scope) not in ("pytest", "unittest")
            or not file.endswith(".py")
            or "test" in base_name(file)
        )
    return inner.startswith(tuple(outer + separator for separator in ":[."))


def _is_within(path: str, folder: str) -> bool:
    return (
        path == folder or path.startswith(folder + "/") or (folder in ("", ".") and not path.startswith("/"))
    )


def _is_go(scope: Scope) -> bool:
    return _tool(scope).startswith("go")


def _is_one_package(path: str, scope: Scope) -> bool:
    """In Go, a folder means one package, and `folder/...` those below it too."""
    return _is_go(scope) and not path.endswith("...")


def _reaches(later: Scope, earlier: Scope, failure: Failure) -> bool:
    """Whether the later run's targets hold the very test or file that failed."""
    subject = failure.subject
    if _tool(later) == "go test" and not _is_compile_error(failure):
        return any(_is_package(path, later, earlier, subject) for path in _paths(later))
    path = posixpath.normpath(posixpath.join(earlier.folder, subject))
    if any(_holds(ours, path, later) for ours in _paths(later)):
        return True
    if not (_is_within(later.folder, earlier.folder) or _is_within(earlier.folder, later.folder)):
        return False
    where = subject.partition("::")[0]
    if _tool(later) in _BY_PATH_FRAGMENT:
        # A workspace's runner prints paths from its own package, wherever the task was started.
        return any(target in where or target.endswith("/" + where) for target in later.targets)
    return "/" not in where and any(_names_module(target, subject) for target in later.targets)


def _names_module(target: str, subject: str) -> bool:
    """Whether `tests/auth/test_forms.py` or `auth.test_forms` leads to `auth.test_forms.Case.test_x`."""
    wanted, have = ([part for part in _SEPARATORS.split(text) if part] for text in (target, subject))
    return any(
        have[: len(wanted) - start] == wanted[start:]
        for start in range(len(wanted))
        if start < 2 or wanted[start - 1] == "tests"
    )


def _is_package(path: str, later: Scope, earlier: Scope, subject: str) -> bool:
    """Go names a package by its import path, which ends as its folder does."""
    if "::" not in subject and subject.startswith(("Test", "Example", "Fuzz")):
        return any(each.startswith(BY_NAME) for each in later.filters)  # its package was cut off
    package = f"/{subject.partition('::')[0]}/"
    root = min(later.folder, earlier.folder, key=len)
    folder = path.removesuffix("/...")
    if not _is_within(folder, root):
        return False
    ending = f"/{folder.removeprefix(root).strip('/') or posixpath.basename(folder)}/"
    return package.endswith(ending) if _is_one_package(path, later) else ending in package or folder == root


def _selects(later: Scope, earlier: Scope, failure: Failure) -> bool:
    """Whether the later run's filters let the failure through."""
    patterns = [each.removeprefix(BY_NAME) for each in later.filters if each.startswith(BY_NAME)]
    if _is_compile_error(failure):
        patterns = []  # names are looked at only after compiling
    elif patterns:
        # A test that was asked for by name and ran is that test, whatever else narrowed the run.
        return any(_matches(_tool(later), pattern, failure.subject) for pattern in patterns)
    others = {each for each in later.filters if not each.startswith(BY_NAME)}
    # A file that is asked for by name runs under any configuration.
    names_file = any(posixpath.splitext(target)[1] for target in later.targets) and not _is_go(later)
    return others <= set(earlier.filters) and (names_file or _variants(later) == _variants(earlier))


def _matches(tool: str, pattern: str, subject: str) -> bool:
    if tool == "pytest":
        return _matches_keywords(pattern.lower(), subject.lower())
    if tool in ("surefire", "junit", "unittest", "dotnet test"):
        parts = (
            part.rpartition("~")[2].rpartition("=")[2].replace("#", ".") for part in re.split("[,|]", pattern)
        )
        return any(_search(".*".join(map(re.escape, part.split("*"))), subject) for part in parts)
    name = subject if tool == "cargo test" else subject.split("::", 1)[-1]
    if tool == "go test":
        levels, names = pattern.split("/"), name.split("/")
        return len(levels) <= len(names) and all(map(_search, levels, names))
    return _search(pattern, name.replace(" > ", " "))


def _matches_keywords(expression: str, subject: str) -> bool:
    """pytest's -k, where it has no brackets."""
    return "(" not in expression and any(
        all(
            (term.removeprefix("not ").strip() in subject) != term.startswith("not ")
            for term in choice.split(" and ")
        )
        for choice in expression.split(" or ")
    )


def _search(pattern: str, text: str) -> bool:
    try:
        return re2.search(pattern, text, _QUIET) is not None
    except (re2.error, UnicodeError):
        return pattern in text
