"""What silence, markers and searches show, and what they could have hidden."""

import subprocess

import pytest

from metaygn_daemon.model.checks import Status
from tests.checks.recordings import RECORDINGS, checks_of, printed

GO_OK = "ok  \texample.com/shop/a\t0.1s\n"
GO_BROKEN = printed("go/build")
CARGO_OK = "test result: ok. 3 passed; 0 failed; 0 ignored\n"
TWO_SILENT = "go build ./... 2>&1 | head; echo built; go vet ./... 2>&1 | head; echo vetted"

LINES = [
    ("go build ./... 2>&1 | tail && echo OK", "OK\n", "passed"),
    ("go build ./... 2>&1 | tail && echo OK", GO_BROKEN + "OK\n", "failed"),
    ("go build ./... 2>/dev/null | tail && echo OK", "OK\n", "unknown"),
    ("timeout 9 go build ./... 2>&1 | tail", "", "unknown"),
    ("git apply x && go build ./... 2>&1 | tail; echo OK", "OK\n", "unknown"),
    ("go build ./... 2>&1 | tail; go test ./... | tail", GO_OK, "passed passed"),
    (TWO_SILENT, "built\nvetted\n", "passed passed"),
    (TWO_SILENT, "built\n" + printed("go/vet") + "vetted\n", "passed failed"),
    ("go build ./... | head; echo built", "built\n" + GO_BROKEN, "failed"),
    ("tsc >/dev/null && echo good || echo bad", "good\n", "passed"),
    ("tsc >/dev/null && echo good || echo bad", "bad\n", "failed"),
    ("! tsc >/dev/null && echo good; true", "good\n", "unknown"),
    ("git pull && tsc >/dev/null; echo $?", "1\n", "unknown"),
    ('tsc >a; echo "rc=$?"; mypy . >b; echo "rc=$?"', "rc=2\nrc=0\n", "failed passed"),
    ("tsc && go test ./... | tail; true", GO_OK, "passed passed"),
    ("tsc && go test ./... | tail; true", printed("tsc/failing"), "failed"),
    ("go test ./... 2>&1 | grep -v '^ok'; true", "", "passed"),
    ("go test ./... 2>&1 | grep -v '^ok'", "?   \texample.com/shop/b\t[no test files]\n", "passed"),
    ("go test ./... 2>&1 | grep -v '^ok\\|FAIL'; true", "", "unknown"),
    ("go test ./... 2>&1 | grep FAIL; true", "", "unknown"),
    ("go test -v ./... 2>&1 | grep -E '^(--- |FAIL)'", "--- PASS: TestAdd (0.00s)\n", "passed"),
    ("go test -v ./... 2>&1 | grep '^--- '", "--- PASS: TestAdd (0.00s)\n", "unknown"),
    ("cargo test 2>&1 | grep 'test result'", CARGO_OK, "passed"),
    ("cargo test 2>&1 | grep 'test result: ok'", CARGO_OK, "unknown"),
    ("tsc 2>&1 | grep -v '^$'; true", "", "passed"),
    ("tsc 2>&1 | grep -v legacy/; true", "", "unknown"),
    ("tsc 2>&1 | wc -l", "0\n", "passed"),
    ("tsc 2>&1 | grep -c 'error TS'", "4\n", "failed"),
    ("bun test 2>&1 | grep -c '(fail)'", "6\n", "failed"),
    ("bun test 2>&1 | grep -c '(fail)'; true", "0\n", "unknown"),
    ("bun test 2>&1 | grep -c fail", "1\n", "unknown"),
    ("make build 2>&1 | wc -l", "3\n", "unknown"),
    ("make build 2>&1 | head -3", "a\nb\nc\n", "unknown"),
    ("npm run build 2>&1 | tail -3", "a\nb\nc\n", "unknown"),
    ("gofmt -l .", "a.go\n", "failed"),
    ("gofmt -l .", "", "passed"),
    ("uvx codespell 2>&1 | tail", "Installed 1 package in 5ms\n", "passed"),
    ("grep -n x a.py; ty check | tail", "a.py:1: x = 1\n", "unknown"),
    ("go vet ./...; staticcheck; true", "zsh: command not found: staticcheck\n", "unknown failed"),
]


@pytest.mark.parametrize(("command", "output", "expected"), LINES)
def test_verdicts(command, output, expected):
    assert " ".join(check.status for check in checks_of(command, output)) == expected


FILTERS = (
    "tail -2",
    "head -4",
    "grep -iE 'pass|fail'",
    "grep -i error",
    "grep -v '^ok'",
    "grep -v '^$' | tail -3",
    "wc -l",
)
# Behind a filter, Vitest's count of errors outside any test can be lost while every test did pass.
PLAIN = sorted(
    name
    for name, each in RECORDINGS.items()
    if not set(each.command) & set(";&|") and not name.endswith(("/nothing", "vitest/unhandled"))
)


@pytest.mark.parametrize("name", PLAIN)
def test_no_real_filter_turns_a_verdict_round(name):
    command, exit_code, output = RECORDINGS[name]
    for pipe in FILTERS:
        done = subprocess.run(["sh", "-c", pipe], input=output.encode(), capture_output=True, check=False)
        checks = checks_of(f"{command} 2>&1 | {pipe}", done.stdout.decode(), done.returncode)
        statuses = {check.status for check in checks}
        assert statuses != {Status.PASSED} if exit_code else Status.FAILED not in statuses, pipe
