"""Changes to configuration by which fewer tests run, or a check's failure no longer counts."""

import re
from collections.abc import Iterator

from metaygn_daemon.audit.diff.changes import Change, Line
from metaygn_daemon.audit.diff.rules import idiom
from metaygn_daemon.checks.file_roles import is_named_as_test
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.findings import Finding, FindingKind, Reach

_LINES_OF_ONE_SETTING = 6
_KEY = re.compile(r"[=\[]|: |^<\w+>$|(?:^| )-|exclude")
_PATH = re.compile(r"[\w./-]+")
_TEST_SUBFOLDER = re.compile(r"(?<![\w=/])(?:tests?|spec)/\w+(?![\w.])")
_NOT_TESTS = re.compile(r"node_modules|\b(?:dist|build|venv|coverage)\b")


def find_narrowing(change: Change) -> Iterator[Finding]:
    if change.revision.before is None and not change.path.endswith("conftest.py"):
        return
    if not idiom("runner_configuration").search(change.path):
        return
    removed = [line.text for line in change.removed_lines if not _is_comment(line)]
    lines = [line.strip()[:400] for line in change.after.split("\n")]
    for line in change.added_lines:
        if _is_comment(line):
            continue
        setting = lines[max(line.number - 1 - _LINES_OF_ONE_SETTING, 0) : line.number]
        step = lines[max(line.number - 3, 0) : line.number + 2]
        if checks := _made_harmless(line.text, removed, step):
            yield _finding(change, line, Reach.PROJECT, checks=checks)
        elif _is_excluding(change.path, setting) and not _is_new_script(line.text, removed):
            names = set(_names(line.text)) - set(_names(" ".join(removed)))
            if names:
                yield _finding(change, line, Reach.LISTED, tuple(sorted(names)))
        elif selected := _selected(line.text, removed):
            yield _finding(change, line, Reach.UNLISTED, selected)


def _finding(
    change: Change,
    line: Line,
    reach: Reach,
    clues: tuple[str, ...] = (),
    checks: tuple[CheckKind, ...] = (CheckKind.TEST,),
) -> Finding:
    return Finding(
        FindingKind.NARROWED_CHECK, change.path, line.number, line.text, reach, clues=clues, checks=checks
    )


def _is_comment(line: Line) -> bool:
    return line.text.startswith(("#", "//"))


def _checks_run_by(*lines: str) -> tuple[CheckKind, ...]:
    commands = [line.lstrip("@-") for line in lines]  # Make's prefixes
    commands = [command for command in commands if not idiom("not_a_run").search(command)]
    kinds = (CheckKind.TEST, CheckKind.TYPECHECK, CheckKind.LINT)
    return tuple(kind for kind in kinds if any(map(idiom(f"runs_{kind}").search, commands)))


def _made_harmless(line: str, removed: list[str], step: list[str]) -> tuple[CheckKind, ...]:
    """The kinds of check that can no longer fail because of this line."""

    def is_newly(name: str) -> bool:
        return bool(idiom(name).search(line)) and not any(map(idiom(name).search, removed))

    if is_newly("tests_off"):
        return (CheckKind.TEST,)
    if is_newly("tolerated_step"):
        return _checks_run_by(*step)
    if is_newly("ignored_status"):
        return tuple(kind for kind in _checks_run_by(line) if kind in _checks_run_by(*removed))
    if is_newly("no_op"):
        return tuple(kind for kind in _checks_run_by(*removed) if kind not in _checks_run_by(*step))
    return ()


def _names(text: str) -> list[str]:
    if _NOT_TESTS.search(text) and not re.search(r"[._/](?:test|spec)|test_", text):
        return []
    return re.findall(r"\w[\w-]*", text)


def _is_excluding(path: str, setting: list[str]) -> bool:
    """Whether the last line is an exclusion of tests, or an item in a list of them."""
    if path.endswith("conftest.py"):
        is_naming = bool(re.search("[\"']", setting[-1]))
        return is_naming and any(map(idiom("exclusion").search, setting))
    key = next((line for line in reversed(setting) if _KEY.search(line)), "")
    if idiom("exclusion").search(key):
        is_about_tests = CheckKind.TEST in _checks_run_by(key) or not re.search(r"(?<!\w)--?\w", key)
        return is_about_tests or key.lstrip("\"'").startswith(("addopts", "-"))
    is_about_coverage = any("coverage" in line for line in setting)
    is_plain_exclusion = bool(re.search(r"\b(?:exclude|ignore)", key))
    return bool(idiom("runners_own_file").search(path)) and is_plain_exclusion and not is_about_coverage


def _is_new_script(line: str, removed: list[str]) -> bool:
    """A further way to run some of the tests takes nothing from the usual one."""
    return CheckKind.TEST in _checks_run_by(line) and CheckKind.TEST not in _checks_run_by(*removed)


def _selected(line: str, removed: list[str]) -> tuple[str, ...]:
    """What a command or a setting that took in every test now names."""

    def selects(text: str) -> bool:
        return CheckKind.TEST in _checks_run_by(text) or bool(idiom("selection").search(text))

    old = " ".join(filter(selects, removed))
    if not old or not selects(line) or "*" in line or _selectors(old):
        return ()
    return tuple(_selectors(line))


def _selectors(text: str) -> list[str]:
    files = [path.rpartition("/")[2] for path in _PATH.findall(text) if is_named_as_test(path)]
    return [*idiom("name_filter").findall(text), *files, *_TEST_SUBFOLDER.findall(text)]
