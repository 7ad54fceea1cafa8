"""Checks that no reader of a tool knows, and those that only their output reveals."""

from pathlib import Path

import pytest

from metaygn_daemon.checks.general import junit
from metaygn_daemon.checks.outcome import read_checks
from metaygn_daemon.shell import analyse
from tests.checks.recordings import PLACE, checks_of, printed, replayed, result_of

REPORTS = Path(__file__).parent / "fixtures" / "junit"
JOBS = "lint\t{}\t1m\thttps://example.com/1\t\ntest\t{}\t2m\thttps://example.com/2\t\n".format
COMMITTED = "[main 1a2b3c4] Fix it: 1 failed in 0.1s\n 1 file changed\n"


def said(checks):
    return ", ".join(f"{check.kind} {check.status}" for check in checks)


@pytest.mark.parametrize(
    ("summary", "status", "failed", "passed"),
    [
        ("2 successes / 0 failures / 0 errors / 0 pending : 0.01 seconds", "passed", 0, 2),
        ("test cases: 3 | 2 passed | 1 failed", "failed", 1, 2),
        ("Ok: 4\nExpected Fail: 1\nFail: 0\nTimeout: 0", "passed", 0, 4),
        ("[ FAIL 2 | WARN 0 | SKIP 0 | PASS 5 ]", "failed", 2, 5),
        ("Ran 2 tests containing 2 assertions.\n0 failures, 0 errors.", "passed", 0, 2),
        ("0 specs, 0 failures", "unknown", 0, 0),
        ("2 tests, 0 failures, 2 skipped", "unknown", 0, 0),
        ("1 test failed\na\nb\nc\n2 tests passed", "unknown", None, None),
        ("2 tests passed\nError: the next step broke", "unknown", None, None),
        ("test_sha1 passed\ntest_case_2 failed", "unknown", None, None),
        ("✓ reports 3 failed", "unknown", None, None),
        ("1..3\nok 1 a\nok 2 b", "unknown", None, None),
        ("1..2\nok 1 a\nnot ok 2 b # TODO later", "passed", 0, 1),
        ("1..2\nok 1 a\nBail out! no database", "failed", None, None),
    ],
)
def test_totals_and_tap(summary, status, failed, passed):
    (check,) = checks_of("npm test 2>&1 | tail -40", summary)
    assert (check.status, check.failed_count, check.passed_count) == (status, failed, passed)


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "expected"),
    [
        ("npm run qa", printed("pytest/quiet"), 1, "test failed"),
        ("frob suite", printed("bats/passing"), 0, "test passed"),
        ("ruby a.rb | tail", "2 runs, 2 assertions, 1 failures, 0 errors\n", 0, "test failed"),
        ("python a.py", "All tests passed!\n", 0, "script passed"),
        ("python a.py", "Test 1: passed\nSuccess Case 3\n", 0, "script passed"),
        ("python -c 'import calc' || echo missing", "missing\n", 0, "script unknown"),
        ("python -m pytest --collect-only", printed("pytest/collection"), 2, ""),
        ("pytest --fixtures", "no tests ran in 0.01s\n", 0, ""),
        ("frob import", "3 succeeded, 1 failed\n", 0, ""),
        ("frob logs", printed("bats/passing"), 0, ""),
        ("frob test", "created\n", 0, "test unknown"),
        ("frob src", printed("pyflakes/failing"), 1, "lint failed"),
        ("frob src", printed("pyflakes/failing"), 0, ""),
        ("frob validate", printed("terraform/passing"), 0, "lint passed"),
        ("frob validate", "usage: frob\n", 2, ""),
        (
            "git commit -m x",
            printed("tsc/failing") + "husky - pre-commit script failed\n",
            1,
            "typecheck failed",
        ),
        ("git commit -m x", printed("pytest/passing") + COMMITTED, 0, "test passed"),
        ("git commit -m x", COMMITTED, 0, ""),
        ("git commit -m x", "nothing to commit\n", 1, ""),
        ("git push", "error: failed to push some refs\n", 1, ""),
        ("gh pr checks", JOBS("fail", "pass"), 1, "lint failed, test passed"),
        ("gh pr checks", JOBS("pending", "pending"), 8, ""),
        ("gh pr checks | grep pass", JOBS("pass", "pass"), 0, ""),
        ("gh run watch 7", "* test (ID 8)\nX test in 1m2s (ID 8)\n", 0, "test failed"),
    ],
)
def test_checks_that_the_output_reveals(command, output, exit_code, expected):
    assert said(checks_of(command, output, exit_code)) == expected


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("pytest/skipped", ("test_db.py::test_saves",)),
        ("bats/passing", ("later",)),
        ("dotnet/passing-ja", ("Shop.CalcTests.Saves",)),
        ("jasmine/passing", ()),
    ],
)
def test_skipped_tests_are_counted_and_named_where_printed(name, names):
    (check,) = replayed(name)
    assert (check.skipped_count, check.skipped) == (1, names)


def with_report(command, output, *reports):
    return read_checks(analyse(command, PLACE), result_of(command, output, 0), report=junit.read(reports))[0]


def test_a_report_tells_what_the_output_does_not():
    failing, skipped = ((REPORTS / f"pytest-{name}.xml").read_bytes() for name in ("failing", "skipped"))
    assert with_report("pytest | head -1", "F\n", failing).failures[0].subject == "test_db.test_saves"
    check = with_report("pytest | head -1", "s\n", skipped)
    assert (check.status, check.passed_count, check.skipped) == ("passed", 1, ("test_db.test_saves",))
    assert with_report("pytest | tail", printed("pytest/quiet"), skipped).status == "failed"
    assert with_report("pytest | head -1", "s\n", skipped, failing[:-20]).status == "unknown"
    assert with_report("npm test | head -1", "s\n", skipped).status == "unknown"
