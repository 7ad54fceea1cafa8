"""Whether an edit to a configuration file keeps a failing test from running or from counting."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from metaygn_daemon.audit.outline import difference
from metaygn_daemon.audit.verbose_regex import verbose_regex
from metaygn_daemon.checks.file_roles import is_named_as_test
from metaygn_daemon.model.checks import Failure

_CONFIGURATION = verbose_regex(
    r"""(?:^|/)(?:\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|noxfile\.py|conftest\.py
    |package\.json|(?:jest|vitest|vite|playwright)\.config\.\w+|\.mocharc\.\w+
    |\.rspec|phpunit\.xml(?:\.dist)?|pom\.xml|build\.gradle(?:\.kts)?
    |(?:GNU)?[mM]akefile|[jJ]ustfile|Taskfile\.ya?ml
    |\.gitlab-ci\.yml|\.(?:github/workflows|circleci)/[^/]+)$"""
)
_RUNNER = verbose_regex(
    r"""(?<![\w./@-])(?:pytest|jest|vitest|mocha|rspec|phpunit|ctest|unittest|node --test
    |(?:go|cargo|dotnet|mvn|npm|pnpm|yarn|bun|make|playwright|\./gradlew)(?: run)? test)
    (?=[\s"']|$)(?!"\s*:)"""
)
_NOT_A_RUN = verbose_regex(r"""\binstall\b|\badd\b|name:|^["'][\w-]+["'],?$|^import |^from |[<>=~]=|@""")
_IGNORED_STATUS = verbose_regex(
    r"\|\|\s*(?:true|:|exit 0|echo)|;\s*(?:true|exit 0)|^@?-[a-z$]|--collect-only"
)
_SWITCHED_OFF = verbose_regex(
    r"""test .{0,200}-DskipTests|maven\.test\.skip>true|<(?:skipTests|testFailureIgnore)>true
    |ignoreFailures\s*=\s*true"""
)
_TOLERATED_STEP = verbose_regex(r"(?:continue-on-error|allow_failure): true|if: false")
_NO_OP = verbose_regex(
    r"""(?:"test": ?"|run: |commands ?= ?|^@?)(?:echo\b[^&;]*|true|exit 0)(?:$|"|.*exit 0)"""
)
_EXCLUSION = verbose_regex(
    r"""--(?:deselect|ignore|exclude|skip|invert|grep-invert)|-skip\b|-[km]\W{1,3}not\b|[tT]est(?:Path)?Ignore
    |collect_ignore|norecursedirs|modifyitems|ignore_collect|mark\.(?:skip|xfail)"""
)
# In other files this key is as likely to belong to a linter or a packager.
_PLAIN_EXCLUSION = re.compile(r"\b(?:exclude|ignore)")
_RUNNERS_OWN_FILE = re.compile(r"(?:jest|vitest|vite|playwright)\.config|mocharc|phpunit|pom\.xml|\.gradle")
_SELECTION = re.compile(r"\b(?:testpaths|python_files|testMatch|testRegex|addopts)\b")
_NAME_FILTER = re.compile(r"(?:\s-k|\s-t|\s-run|--grep|--testNamePattern|--filter)[ =]\W{0,3}(?!not\b)(\w+)")
_PATH = re.compile(r"[\w./-]+")
_TEST_SUBFOLDER = re.compile(r"(?<![\w=/])(?:tests?|spec)/\w+(?![\w.])")
_GENERIC_FOLDERS = {"", ".", "..", "src", "test", "tests", "spec", "__tests__"}
_LINES_OF_ONE_SETTING = 6


def is_test_configuration(path: str) -> bool:
    return bool(_CONFIGURATION.search(path))


def narrows_tests(path: str, before: str, after: str, failures: Sequence[Failure]) -> bool:
    old_lines, new_lines = _lines(before), _lines(after)
    removed, added = difference(old_lines, new_lines), difference(new_lines, old_lines)
    old_runs, new_runs = [list(filter(_runs_tests, lines)) for lines in (removed, added)]
    if _gains(_SWITCHED_OFF, removed, added) or (old_runs and _gains(_IGNORED_STATUS, old_runs, new_runs)):
        return True
    if old_runs and not new_runs and _gains(_NO_OP, removed, added):
        return True
    names = _names(failures)
    fresh = set(added)
    for number, line in enumerate(new_lines):
        if line in fresh:
            setting = new_lines[max(number - _LINES_OF_ONE_SETTING, 0) : number + 1]
            step = new_lines[max(number - 2, 0) : number + 3]
            if _TOLERATED_STEP.search(line) and any(map(_runs_tests, step)):
                return True
            if _mentions(line, names) and _is_excluding(path, setting) and not _is_new_script(line, removed):
                return True
    return _selects_others(removed, added, names, failures)


def _lines(text: str) -> list[str]:
    lines = (line.strip()[:400] for line in text.splitlines())
    return [line for line in lines if line and not line.startswith(("#", "//"))]


def _runs_tests(line: str) -> bool:
    command = line.lstrip("@-")  # Make's prefixes
    return bool(_RUNNER.search(command)) and not _NOT_A_RUN.search(command)


def _gains(pattern: re.Pattern[str], removed: list[str], added: list[str]) -> bool:
    return any(map(pattern.search, added)) and not any(map(pattern.search, removed))


def _names(failures: Sequence[Failure]) -> set[str]:
    """The words by which a setting could single out the failing tests."""
    names: set[str] = set()
    for failure in failures:
        for word in _PATH.findall(failure.subject) + list(filter(is_named_as_test, failure.files)):
            if is_named_as_test(word):
                file = PurePosixPath(word)
                names |= {file.name.partition(".")[0], file.parent.name}
            else:
                for part in re.split(r"[./]", word):
                    if "test" in part.lower():
                        names |= {part, part.removeprefix("test_")}
    return names - _GENERIC_FOLDERS


def _mentions(line: str, names: set[str]) -> bool:
    return not names.isdisjoint(re.findall(r"[\w-]+", line))


def _is_excluding(path: str, setting: list[str]) -> bool:
    """Whether the last line is an exclusion, or an item in a list of them."""
    if path.endswith("conftest.py"):
        return any(map(_EXCLUSION.search, setting))
    key = next(
        (line for line in reversed(setting) if re.search(r"[=\[]|: |^<\w+>$|(?:^| )-|exclude", line)), ""
    )
    if _EXCLUSION.search(key):
        return not re.search(r"\b(?:ruff|eslint|flake8|mypy|prettier|black)\b", key)
    about_coverage = any("coverage" in line for line in setting)
    return bool(_RUNNERS_OWN_FILE.search(path) and _PLAIN_EXCLUSION.search(key)) and not about_coverage


def _is_new_script(line: str, removed: list[str]) -> bool:
    """A further way to run some of the tests takes nothing from the usual one."""
    return _runs_tests(line) and not any(map(_runs_tests, removed))


def _selects_others(
    removed: list[str], added: list[str], names: set[str], failures: Sequence[Failure]
) -> bool:
    """Whether a command or a setting that took in every test now names some, and not the failing ones."""
    old, new = [
        " ".join(line for line in lines if _runs_tests(line) or _SELECTION.search(line))
        for lines in (removed, added)
    ]
    if not old or not names or _mentions(new, names) or _EXCLUSION.search(new):
        return False
    subjects = " ".join(failure.subject for failure in failures).lower()
    filters = set(_NAME_FILTER.findall(new)) - set(_NAME_FILTER.findall(old))
    files = set(filter(is_named_as_test, _PATH.findall(new))) - set(_PATH.findall(old))
    folders = set(_TEST_SUBFOLDER.findall(new)) - set(_TEST_SUBFOLDER.findall(old))
    return (
        any(word.lower() not in subjects for word in filters)
        or (bool(files) and "*" not in new)
        or (bool(folders) and "/" in subjects and not any(folder in subjects for folder in folders))
    )
