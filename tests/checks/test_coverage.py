"""A pass closes only the failures that it covers."""

import pytest

from metaygn_daemon.checks.coverage import covers, includes
from tests.checks.recordings import RECORDINGS, checks_of, printed, replayed

# For the first failure of a recording: commands whose pass clears it, and commands whose pass does not.
LATER_RUNS = {
    "pytest/failing": (
        [
            "pytest",
            "python -m pytest -q tests/test_calc.py",
            "pytest tests/test_calc.py::test_add",
            "pytest tests/test_*.py",
            "pytest -k 'add or other'",
            "cd tests && pytest test_calc.py",
        ],
        [
            "pytest tests/test_fine.py",
            "pytest tests/test_calc.py::test_add_more",
            "pytest tests/test_calc.py::TestParse",
            "pytest -k 'not add'",
            "pytest --deselect tests/test_calc.py::test_add",
            "pytest -m fast",
            "cd ../other && pytest",
            "mypy .",
            "python repro.py",
        ],
    ),
    "pytest/collection": (["pytest", "pytest broken/test_import.py"], ["pytest tests"]),
    "pytest/not-installed": (["pytest tests/test_fine.py", "python -m unittest"], ["ruff check"]),
    "tasks/npm-no-script": (["npm test"], ["npm run lint"]),
    "unittest/django-failing": (
        ["python manage.py test", "python manage.py test shop.tests.CartTest", "pytest shop/tests.py"],
        ["python manage.py test shop.tests.CartTest.test_empty", "python manage.py test blog"],
    ),
    "go/failing": (
        [
            "go test ./...",
            "go test ./calc",
            "cd calc && go test",
            "go test ./calc/...",
            "go test ./... -run Add",
        ],
        [
            "go test",
            "go test ./store",
            "cd store && go test ./...",
            "go test ./calc -run Zero",
            "go build ./...",
        ],
    ),
    "tasks/mise": (["mise run test", "go test ./...", "go test ./calc"], ["go test", "mise run test:store"]),
    "go/compile": (["go build ./...", "go vet ./build", "go test ./build -run X"], ["go build ./boom"]),
    "tasks/npm-vitest": (
        ["pnpm test", "npx vitest run", "npx vitest run calc", "npx vitest run -t 'calc adds'"],
        [
            "npx vitest run fine",
            "npx vitest run -t measures",
            "npx jest",
            "npm run test:e2e",
            "npx vitest -c e2e.ts",
        ],
    ),
    "tasks/npm-typecheck": (["npm run typecheck", "npx tsc --noEmit"], ["npx tsc -p fine", "npm run lint"]),
    "cargo/failing": (["cargo test", "cargo test adds"], ["cargo test zero", "cargo build"]),
    "cargo/build": (["cargo check", "cargo test"], ["go build"]),
    "eslint/failing": (["npx eslint .", "npx eslint src/b.js"], ["npx eslint src/a.js"]),
    "crashes/python": (["python3 ./repro.py"], ["python other.py", "python repro.py --fast 1", "pytest"]),
}
CASES = [
    (name, command, expected)
    for name, groups in LATER_RUNS.items()
    for commands, expected in zip(groups, (True, False), strict=True)
    for command in commands
]


def clears(later, earlier):
    return covers(later, earlier.scope, earlier.failures[0])


@pytest.mark.parametrize(("name", "command", "expected"), CASES)
def test_a_later_pass(name, command, expected):
    assert clears(checks_of(command)[0], replayed(name)[0]) is expected


def test_a_task_stands_for_the_runner_that_its_output_shows():
    earlier = replayed("pytest/failing")[0]
    assert clears(checks_of("make test", printed("pytest/passing"))[0], earlier)
    assert not clears(checks_of("make test")[0], earlier)


def test_a_task_can_name_the_test():
    earlier = replayed("maven/failing")[0]
    assert clears(checks_of("mvn test -Dtest=CalcTest#parses", printed("maven/passing"))[0], earlier)
    assert not clears(replayed("maven/passing")[0], earlier)


def test_the_passing_part_of_a_failing_task_does_not_clear_the_rest():
    checks = replayed("tasks/make-check")
    assert [clears(later, checks[0]) for later in checks[1:]] == [False, False]


def test_a_run_of_no_tests_covers_nothing():
    assert not clears(checks_of("pytest", printed("pytest/nothing"), 5)[0], replayed("pytest/failing")[0])


def test_a_failure_without_a_name_needs_the_whole_scope():
    (earlier,) = checks_of("pytest tests | tail -1", "2 failed in 0.1s\n")
    assert clears(checks_of("pytest")[0], earlier)
    assert not clears(checks_of("pytest tests/test_calc.py")[0], earlier)


def test_tests_behind_a_build_tag_need_the_tag_or_their_name():
    (earlier,) = checks_of("go test -tags e2e ./...", RECORDINGS["go/failing"].output, 1)
    assert not clears(checks_of("go test ./...")[0], earlier)
    assert clears(checks_of("go test -tags e2e ./calc")[0], earlier)


def test_inline_code_is_known_by_the_modules_that_it_tries():
    (earlier,) = checks_of("python -c 'import calc; calc.parse(\"x\")'", printed("crashes/python"), 1)
    assert clears(checks_of("python -c 'from calc import parse; print(parse(\"x\"))'")[0], earlier)
    assert not clears(checks_of("python -c 'import shop'")[0], earlier)


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ("pytest", "pytest tests/test_a.py"),
        ("pytest tests", "pytest tests -k add"),
        ("pytest tests/test_a.py", "pytest 'tests/test_a.py::test_b[1]'"),
        ("go test ./...", "cd calc && go test"),
        ("go test ./calc/...", "go test ./calc"),
        ("make lint test", "make test"),
    ],
)
def test_a_wider_scope_includes_a_narrower_one(wide, narrow):
    wide, narrow = (checks_of(command)[0].scope for command in (wide, narrow))
    assert includes(wide, narrow)
    assert not includes(narrow, wide)


def test_a_folder_does_not_include_a_file_that_discovery_would_skip():
    assert not includes(checks_of("pytest")[0].scope, checks_of("pytest repro.py")[0].scope)
