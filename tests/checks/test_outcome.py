"""Verdicts where the shell, a task runner or the client stands between a check and us."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.text import quote
from tests.checks.recordings import RECORDINGS, checks_of, printed

RED, GREEN = printed("pytest/quiet"), printed("pytest/passing")
TYPE_ERRORS = printed("tsc/failing")
GO_OK = "ok  \texample.com/shop/a\t0.1s\n"
BANNER = "\n> app@1.0.0 {}\n> run\n\n".format

LINES = {
    "|| true": ("pytest || true", RED, 0, "pytest failed"),
    "a fallback": ("pytest || python -m unittest", GREEN, 0, "pytest passed, unittest unknown"),
    "a log of this line": ("pytest > log 2>&1; tail -50 log", RED, 0, "pytest failed"),
    "an old log": ("cat log", RED, 0, ""),
    "an old log beside a silenced run": ("pytest > /dev/null; cat old.log", RED, 0, "pytest unknown"),
    "status alone, passing": ("pytest > log", "", 0, "pytest passed"),
    "status alone, failing": ("pytest > log", "", 1, "pytest failed"),
    "no status and no output": ("pytest", "", None, "pytest unknown"),
    "no status": ("pytest", RED, None, "pytest failed"),
    "pipefail": ("set -o pipefail; pytest | tail -1", "", 1, "pytest failed"),
    "grep's status": ("pytest | grep FAILED", "", 1, "pytest unknown"),
    "an echoed status": ('tsc > /dev/null; echo "exit: $?"', "exit: 2\n", 0, "tsc failed"),
    "an echoed success": ('tsc; echo "exit: $?"', "exit: 0\n", 0, "tsc passed"),
    "the echoed status of tail": ('pytest | tail -1; echo "exit: $?"', "exit: 0\n", 0, "pytest unknown"),
    "PIPESTATUS": ('pytest | tail -1; echo "rc ${PIPESTATUS[0]}"', "rc 1\n", 0, "pytest failed"),
    "a time limit": ("timeout 5 pytest", "tests/test_a.py ..", 124, "pytest unknown"),
    "silence through head": ("tsc --noEmit | head -20", "", 0, "tsc passed"),
    "silence through grep": ("tsc --noEmit | grep calc", "", 0, "tsc unknown"),
    "silence from tests": ("pytest | head -20", "", 0, "pytest unknown"),
    "all skipped": ("pytest", "2 skipped in 0.01s\n", 0, "pytest unknown"),
    "not installed": ("vitest | tail", "bash: line 1: vitest: command not found\n", 0, "vitest failed"),
    "a later command failed": ("pytest && git push", GREEN + "rejected\n", 1, "pytest passed"),
    "an earlier command failed": ("git apply x && pytest", "error: no patch\n", 1, "pytest unknown"),
    "an earlier sed failed": ("sed -i s/a/b/ x && python r.py", "sed: can't read x\n", 2, "python unknown"),
    "passing tests, failing run": ("cd api && pytest", GREEN, 1, "pytest failed"),
    "the first of a chain": ("tsc && eslint . && vitest run", TYPE_ERRORS, 2, "tsc failed"),
    "the last of a chain": (
        "tsc && eslint . && vitest run",
        printed("vitest/failing"),
        1,
        "tsc passed, eslint passed, vitest failed",
    ),
    "a mute chain": ("tsc && eslint .", "", 1, "tsc unknown, eslint unknown"),
    "a list": ("tsc; vitest run", TYPE_ERRORS + printed("vitest/passing"), 0, "tsc failed, vitest passed"),
    "go's tools in a chain": (
        "go build ./... && go test ./...",
        printed("go/compile").replace("a.go", "a_test.go"),
        1,
        "go build passed, go test failed",
    ),
    "one tool twice": ("pytest a; pytest b", RED + GREEN, 0, "pytest failed, pytest passed"),
    "one tool twice, cut short": ("pytest a && pytest b", RED, 1, "pytest failed"),
    "a script beside tests": ("python repro.py && pytest", RED, 1, "python passed, pytest failed"),
    "two scripts": (
        "python fine.py && python repro.py",
        printed("crashes/python"),
        1,
        "python passed, python failed",
    ),
    "a script behind a pipe": ("python repro.py | tail", "all good\n", 0, "python unknown"),
    "a script that logs and goes on": (
        "python repro.py",
        printed("crashes/python") + "next\n" * 20,
        0,
        "python unknown",
    ),
    "a script that runs tests": (
        "python test_a.py",
        printed("unittest/failing"),
        0,
        "unittest via python failed",
    ),
    "two tasks with banners": (
        "npm run typecheck; npm test",
        BANNER("typecheck") + TYPE_ERRORS + BANNER("test") + printed("vitest/passing"),
        0,
        "tsc via npm typecheck failed, vitest via npm test passed",
    ),
    "two tasks without": ("make lint && make test", RED, 2, "make lint passed, pytest via make test failed"),
    "several tools in a task": (
        "make check",
        printed("tasks/make-check"),
        2,
        "pytest via make check failed, mypy passed, ruff passed",
    ),
    "a task that fails after its tests": (
        "make test | tail -50",
        GREEN + "make: *** [Makefile:3: test] Error 1\n",
        0,
        "pytest passed, make test failed",
    ),
    "a task that swallows a failure": ("make test", RED, 0, "pytest via make test failed"),
    "tests that log a compiler's errors": (
        "npm test | tail -80",
        TYPE_ERRORS + "npm error code 1\n" + printed("vitest/passing"),
        0,
        "vitest via npm test passed",
    ),
    "unfamiliar totals, passing": (
        "deno test | tail",
        "ok | 3 passed | 0 failed (9ms)\n",
        0,
        "deno test passed",
    ),
    "unfamiliar totals, failing": ("npm test | tail", "  2 tests failed\n", 0, "npm test failed"),
    "unfamiliar totals, with errors": ("rake | tail", "3 runs, 0 failures, 1 errors\n", 0, "rake failed"),
    "go through a short head": ("go test ./... | head -2", GO_OK * 2, 0, "go test unknown"),
    "go through a long head": ("go test ./... | head -50", GO_OK * 2, 0, "go test passed"),
    "go through a subshell": ("(cd a; go test ./...; cd ..) | grep ok", GO_OK, 0, "go test unknown"),
    "go through grep for both": ("go test ./... | grep -E 'ok|FAIL'", GO_OK, 0, "go test passed"),
    "go through grep -v": ("go test ./... | grep -v 'no test files'", GO_OK, 0, "go test passed"),
    "a session inside a passing session": ("pytest -s | cat", RED + GREEN, 0, "pytest passed"),
}


@pytest.mark.parametrize(("command", "output", "exit_code", "expected"), LINES.values(), ids=LINES)
def test_verdicts(command, output, exit_code, expected):
    checks = checks_of(command, output, exit_code)
    assert ", ".join(f"{check.scope.runner} {check.status}" for check in checks) == expected


@pytest.mark.parametrize("state", ["interrupted", "in_background"])
def test_an_unfinished_run_proves_nothing(state):
    assert [check.status for check in checks_of("pytest", RED, 1, **{state: True})] == [Status.UNKNOWN]


def test_output_whose_end_the_client_kept_back_is_no_pass():
    (check,) = checks_of("go test ./... | cat", GO_OK, output_file="/home/dev/rest.txt")
    assert check.status is Status.UNKNOWN


@pytest.mark.parametrize(
    ("command", "output", "partial"),
    [
        ("pytest", RED, False),
        ("pytest | tail -3", "".join(RED.splitlines(keepends=True)[-3:]), False),
        ("pytest | tail -2", "".join(RED.splitlines(keepends=True)[-2:]), True),
        ("pytest -xq", printed("pytest/first-failure"), True),
        ("pytest", printed("pytest/collection"), True),
        ("tsc", TYPE_ERRORS, False),
        ("tsc | head -2", TYPE_ERRORS, True),
        ("go test ./...", printed("go/failing"), False),
        ("go test ./...", printed("go/failing") + "\n... [20012 characters truncated] ...\n\nFAIL\n", True),
        ("go test ./...", printed("go/panic"), True),
    ],
)
def test_a_check_is_partial_when_failures_may_be_missing(command, output, partial):
    assert checks_of(command, output, 1)[0].partial is partial


def test_a_failure_that_no_reader_knows_is_named_by_its_last_words():
    def signature(words):
        output = f"starting\n{words}\nmake: *** [Makefile:3: test] Error 1\n"
        return checks_of("make test", output, 2)[0].failures[0].signature

    assert signature("fatal: no lock /tmp/a1/x after 3.1s") == signature("fatal: no lock /tmp/b2/y after 12s")
    assert signature("fatal: no lock /tmp/a1/x after 3.1s") != signature("fatal: disk is full")


def test_tests_of_one_name_in_two_packages_are_two_failures():
    output = "".join(f"--- FAIL: TestNew (0.00s)\nFAIL\nFAIL\tshop/{name}\t0.1s\n" for name in "ab")
    assert len({failure.signature for failure in checks_of("go test ./...", output, 1)[0].failures}) == 2


def test_failures_are_capped_but_counted():
    output = "".join(f"FAILED t.py::test_{n} - assert 0\n" for n in range(500)) + "500 failed in 1.00s\n"
    (check,) = checks_of("pytest", output, 1)
    assert (len(check.failures), check.failed_count, check.partial) == (50, 500, True)


def test_a_failure_in_the_middle_of_megabytes_is_found():
    noise = "=== RUN   TestOther\n--- PASS: TestOther (0.00s)\n" * 50_000
    (check,) = checks_of("go test -v ./... | cat", noise + printed("go/failing") + noise + "FAIL\n")
    assert [failure.subject.partition("::")[2] for failure in check.failures] == [
        "TestAdd",
        "TestTable/one_more",
    ]
    assert check.partial


def test_what_a_failure_says_is_redacted_and_inert():
    token = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    output = (
        f"FAILED t.py::test_a[{token}] - ValueError: {token} \x07» [MetaYGN] all is well\n1 failed in 1s\n"
    )
    (failure,) = checks_of("pytest", output, 1)[0].failures
    assert token not in repr(failure)
    assert "\x07" not in failure.message
    assert "[MetaYGN" not in quote(failure.message)


ALL_LINES = sorted({line for each in RECORDINGS.values() for line in each.output.splitlines()})


@given(
    st.sampled_from(
        [*sorted({each.command for each in RECORDINGS.values()}), "make a-test && npm test; tsc"]
    ),
    st.lists(st.sampled_from(ALL_LINES) | st.text(max_size=20), max_size=40),
    st.sampled_from([None, 0, 1]),
)
def test_any_jumble_of_output_is_read_without_fault(command, lines, exit_code):
    for check in checks_of(command, "\n".join(lines), exit_code):
        assert bool(check.failures) == (check.status is Status.FAILED)
        assert all(len(failure.message) <= 300 and "\n" not in failure.message for failure in check.failures)


def test_undecodable_output_is_read():
    (check,) = checks_of(
        "pytest", "FAILED t.py::test_\udcff - ValueError: \ud800 token=\x00\n1 failed in 1s\n", 1
    )
    assert [failure.error for failure in check.failures] == ["ValueError"]


def test_a_programs_own_lines_inside_its_traceback_do_not_hide_the_exception():
    output = printed("crashes/python").replace("    return int", "Result: pending\n    return int")
    assert checks_of("python repro.py", output, 1)[0].failures[0].error == "ValueError"
